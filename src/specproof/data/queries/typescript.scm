(function_declaration name: (_) @name return_type: (_) @returns) @definition.function
(function_signature name: (_) @name return_type: (_)? @returns) @definition.function
(method_definition name: [(property_identifier) (private_property_identifier)] @name return_type: (_) @returns)
  @definition.function
(class_body (method_signature name: (property_identifier) @name return_type: (_)? @returns) @definition.function)
(abstract_method_signature name: (_) @name return_type: (_)? @returns) @definition.function
(variable_declarator name: (identifier) @name value: (arrow_function return_type: (_) @returns)) @definition.variable
(abstract_class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @definition.class
(interface_declaration name: (_) @name (extends_type_clause)? @bases body: (_) @body) @definition.interface
(enum_declaration name: (_) @name body: (_) @body) @definition.enum
(enum_body name: (property_identifier) @name @definition.field)
(enum_assignment name: (property_identifier) @name) @definition.field
(internal_module name: (_) @name body: (_) @body) @definition.module
(type_alias_declaration name: (_) @name) @definition.type
(type_alias_declaration name: (_) @name value: (object_type) @body) @definition.type
(type_alias_declaration name: (_) @name value: [(type_identifier) (generic_type)] @bases) @definition.type
(public_field_definition name: [(property_identifier) (private_property_identifier)] @name) @definition.field
(public_field_definition
  name: (_) @name
  value: [(arrow_function return_type: (_)? @returns body: (_) @body) (function_expression body: (_) @body)])
  @definition.field
(interface_body (method_signature name: (property_identifier) @name return_type: (_)? @returns) @definition.function)
(interface_body (property_signature name: (property_identifier) @name) @definition.field)
(interface_body (property_signature name: (property_identifier) @variable type: (_) @type))
(type_alias_declaration
  value: (object_type (method_signature name: (property_identifier) @name return_type: (_)? @returns) @definition.function))
(type_alias_declaration value: (object_type (property_signature name: (property_identifier) @name) @definition.field))
(type_alias_declaration value: (object_type (property_signature name: (property_identifier) @variable type: (_) @type)))

(call_expression
  function: (non_null_expression [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)])) @call
(call_expression
  function: (parenthesized_expression
    (as_expression . [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]))) @call
; The grammar binds `await` and `!` tighter than a call that has type arguments.
(call_expression
  function: [
    (await_expression [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)])
    (unary_expression argument: [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)])
  ]) @call

[(function_type) (constructor_type) (call_signature) (construct_signature) (method_signature)] @block

(required_parameter pattern: (identifier) @variable type: (_)? @type)
(optional_parameter pattern: (identifier) @variable type: (_)? @type)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @variable.field type: (_) @type)
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @variable.field type: (_) @type)
(public_field_definition name: (_) @variable type: (_)? @type value: (_)? @value)
(variable_declarator name: (identifier) @variable type: (_) @type)
(variable_declarator name: (identifier) @variable value: (as_expression (_) (_) @type))
(function_declaration type_parameters: (_ (type_parameter name: (_) @variable.type (constraint (_) @value)?)))
