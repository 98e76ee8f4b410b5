(namespace_definition name: (_) @package)
[(namespace_use_declaration) (qualified_name)
 (require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import

(class_declaration name: (_) @name body: (_ (use_declaration [(name) (qualified_name)] @bases))) @definition.class
(trait_declaration name: (_) @name body: (_ (use_declaration [(name) (qualified_name)] @bases))) @definition.trait
(enum_declaration name: (_) @name body: (_ (use_declaration [(name) (qualified_name)] @bases))) @definition.enum
(class_declaration
  name: (_) @name (base_clause)? @bases (class_interface_clause)? @bases body: (_) @body) @definition.class
(anonymous_class "class" @name (base_clause)? @bases (class_interface_clause)? @bases body: (_) @body) @definition.class
(interface_declaration name: (_) @name (base_clause)? @bases body: (_) @body) @definition.interface
(trait_declaration name: (_) @name body: (_) @body) @definition.trait
(enum_declaration name: (_) @name (class_interface_clause)? @bases body: (_) @body) @definition.enum
(function_definition name: (_) @name return_type: (_)? @returns body: (_) @body) @definition.function
(method_declaration name: (_) @name return_type: (_)? @returns body: (_)? @body) @definition.function
(property_declaration (property_element name: (_ (name) @name) default_value: (_)? @body)) @definition.field
(property_promotion_parameter name: (_ (name) @name)) @definition.field
(const_declaration (const_element . (name) @name (_) @body)) @definition.variable
(enum_case name: (_) @name) @definition.field

(function_call_expression function: [(name) (qualified_name)] @name) @call
(member_call_expression object: (_) @receiver name: (name) @name) @call
(nullsafe_member_call_expression object: (_) @receiver name: (name) @name) @call
(scoped_call_expression scope: (_) @receiver name: (name) @name) @call
(object_creation_expression . [(name) (qualified_name) (variable_name)] @name) @call
(anonymous_class (base_clause (_) @name)) @call
(attribute . [(name) (qualified_name)] @name) @call

(simple_parameter type: (_)? @type name: (_) @variable)
(property_promotion_parameter type: (_)? @type name: (_) @variable)
(property_promotion_parameter type: (_)? @type name: (_ (name) @variable.field))
(property_declaration type: (_) @type (property_element name: (_ (name) @variable)))
(assignment_expression left: (variable_name) @variable right: (_) @value)
(assignment_expression
  left: (member_access_expression object: (_) @_this name: (name) @variable.field)
  right: (_) @value
  (#eq? @_this "$this"))
(catch_clause type: (_) @type name: (_) @variable)
(foreach_statement "as" . [(variable_name) @variable (pair (variable_name) @variable)])
(return_statement [(object_creation_expression) (variable_name)] @returned)
