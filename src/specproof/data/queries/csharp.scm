[(namespace_declaration) (file_scoped_namespace_declaration)] @package
[(compilation_unit) (using_directive)] @import
(object_creation_expression type: (qualified_name) @import)
(variable_declaration type: (qualified_name) @import)
(parameter type: (qualified_name) @import)
(base_list (qualified_name) @import)

(class_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @definition.class
(record_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @definition.class
(struct_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @definition.struct
(interface_declaration name: (_) @name (base_list)? @bases body: (_)? @body) @definition.interface
(enum_declaration name: (_) @name body: (_)? @body) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration returns: (_) @returns name: (_) @name body: (_)? @body) @definition.function
(method_declaration
  name: (_) @name
  parameters: (parameter_list . (parameter (modifier) @_this type: (_) @owner))
  (#eq? @_this "this")) @definition.function
(local_function_statement type: (_) @returns name: (_) @name body: (_)? @body) @definition.function
(constructor_declaration name: (_) @name body: (_)? @body) @definition.constructor
(property_declaration name: (_) @name . (_) @body) @definition.field
(event_declaration name: (_) @name) @definition.field
(field_declaration (variable_declaration (variable_declarator name: (_) @name "="? @body))) @definition.field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @definition.field
(enum_member_declaration name: (_) @name) @definition.field
(record_declaration (parameter_list (parameter name: (_) @name) @definition.field))

(invocation_expression function: [(identifier) (generic_name)] @name) @call
(invocation_expression function: (member_access_expression expression: _ @receiver name: (_) @name)) @call
(invocation_expression function: (member_binding_expression name: (_) @name)) @call
(invocation_expression function: (conditional_access_expression (member_binding_expression name: (_) @name))) @call
(object_creation_expression "new" @name) @call
(implicit_object_creation_expression "new" @name) @call
(constructor_initializer ["this" "base"] @name) @call
(base_list (_) @name . (argument_list)) @call
(primary_constructor_base_type . (_) @name) @call
(attribute name: (_) @name) @call
; A method that is passed on is called later, and looks like a property.
((argument (identifier) @name .) @call (#match? @name "^[A-Z]"))
(argument (member_access_expression expression: _ @receiver name: (identifier) @name)) @call
((assignment_expression operator: "+=" right: (identifier) @name) @call (#match? @name "^[A-Z]"))

(parameter type: (_)? @type name: (_) @variable)
(parameter_list name: (_) @variable)
(implicit_parameter) @variable
(property_declaration type: (_) @type name: (_) @variable)
(variable_declaration type: (_) @type (variable_declarator name: (_) @variable) (#not-eq? @type "var"))
(variable_declaration type: (implicit_type) (variable_declarator name: (_) @variable (_) @value .))
(foreach_statement type: (_) @type left: (identifier) @variable (#not-eq? @type "var"))
(foreach_statement type: (implicit_type) left: (identifier) @variable right: (_) @items)
(declaration_pattern type: (_) @type name: (_) @variable)
(declaration_expression type: (_) @type name: (_) @variable)
(catch_declaration type: (_) @type name: (_) @variable)
(parenthesized_variable_designation name: (_) @variable)
