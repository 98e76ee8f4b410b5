(package_declaration [(identifier) (scoped_identifier)] @package)
[(import_declaration) (scoped_type_identifier) (field_access)] @import

(class_declaration
  name: (_) @name superclass: (_)? @bases interfaces: (_)? @bases body: (_) @body) @definition.class
(record_declaration name: (_) @name interfaces: (_)? @bases body: (_) @body) @definition.class
(enum_declaration name: (_) @name interfaces: (_)? @bases body: (_) @body) @definition.enum
(interface_declaration name: (_) @name (extends_interfaces)? @bases body: (_) @body) @definition.interface
(annotation_type_declaration name: (_) @name body: (_) @body) @definition.interface
(object_creation_expression "new" @name type: (_) @bases (class_body) @body @definition.class)
(method_declaration type: (_) @returns name: (_) @name body: (_)? @body) @definition.function
(annotation_type_element_declaration name: (_) @name) @definition.function
(constructor_declaration name: (_) @name body: (_) @body) @definition.constructor
(compact_constructor_declaration name: (_) @name body: (_) @body) @definition.constructor
(field_declaration declarator: (_ name: (_) @name value: (_)? @body)) @definition.field
(constant_declaration declarator: (_ name: (_) @name value: (_)? @body)) @definition.field
(record_declaration parameters: (_ (formal_parameter name: (_) @name) @definition.field))
(enum_constant name: (_) @name body: (_)? @body) @definition.field
(enum_declaration name: (_) @type body: (_ (enum_constant name: (_) @variable)))

(method_invocation !object name: (_) @name) @call
(method_invocation object: (_) @receiver name: (_) @name) @call
(method_reference . (_) @receiver [(identifier) "new"] @name .) @call
(object_creation_expression type: (_) @name) @call
(explicit_constructor_invocation constructor: (_) @name) @call
(enum_constant arguments: (_) @name) @call

(formal_parameter type: (_) @type name: (_) @variable)
(spread_parameter (variable_declarator name: (_) @variable))
(catch_formal_parameter (catch_type) @type name: (_) @variable)
(lambda_expression parameters: (identifier) @variable)
(inferred_parameters (identifier) @variable)
(instanceof_expression right: (_) @type name: (_) @variable)
(type_pattern . (_) @type (identifier) @variable)
(field_declaration type: (_) @type declarator: (_ name: (_) @variable))
(constant_declaration type: (_) @type declarator: (_ name: (_) @variable))
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @variable) (#not-eq? @type "var"))
(local_variable_declaration type: (_) @_var declarator: (_ name: (_) @variable value: (_) @value) (#eq? @_var "var"))
(resource type: (_) @type name: (_) @variable (#not-eq? @type "var"))
(resource type: (_) @_var name: (_) @variable value: (_) @value (#eq? @_var "var"))
(enhanced_for_statement type: (_) @type name: (_) @variable (#not-eq? @type "var"))
(enhanced_for_statement type: (_) @_var name: (_) @variable value: (_) @items (#eq? @_var "var"))
