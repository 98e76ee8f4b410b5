(compilation_unit) @package
[(import_declaration) (stable_type_identifier) (field_expression)] @import

(class_definition name: (_) @name extend: (_)? @bases body: (_)? @body) @definition.class
(trait_definition name: (_) @name extend: (_)? @bases body: (_)? @body) @definition.trait
(object_definition name: (_) @name extend: (_)? @bases body: (_)? @body) @definition.module
(enum_definition name: (_) @name extend: (_)? @bases body: (_)? @body) @definition.enum
(instance_expression "new" @name . (_) @bases (template_body) @body @definition.class)
(full_enum_case name: (_) @name) @definition.class
(simple_enum_case name: (_) @name) @definition.field
(type_definition name: (_) @name type: (_)? @bases) @definition.type
(given_definition name: (_) @name return_type: (_) @bases body: (_)? @body) @definition.module
(function_definition name: (_) @name return_type: (_)? @returns body: (_) @body) @definition.function
(function_declaration name: (_) @name return_type: (_)? @returns) @definition.function
(extension_definition
  parameters: (parameters . (parameter type: (_) @owner))
  (function_definition name: (_) @name) @definition.function)
(class_parameter name: (_) @name) @definition.field
(template_body
  [(val_definition pattern: (identifier) @name value: (_) @body)
   (var_definition pattern: (identifier) @name value: (_) @body)
   (val_declaration name: (_) @name)
   (var_declaration name: (_) @name)] @definition.field)
(compilation_unit (val_definition pattern: (identifier) @name value: (_) @body) @definition.variable)

(call_expression function: [(identifier) (operator_identifier)] @name) @call
(generic_function function: (identifier) @name) @call
; Without arguments, nothing tells a field from a method.
(field_expression value: (_) @receiver field: (_) @name) @call
(infix_expression left: (_) @receiver operator: (_) @name) @call
(postfix_expression . (_) @receiver . (_) @name) @call
(instance_expression . [(type_identifier) (stable_type_identifier) (generic_type)] @name) @call
(instance_expression . (compound_type . (_) @name)) @call
(extends_clause type: (_) @name . arguments: (_)) @call

(parameter name: (_) @variable type: (_) @type)
(class_parameter name: (_) @variable type: (_) @type)
(binding name: (_) @variable type: (_)? @type)
(lambda_expression parameters: (identifier) @variable)
(val_definition pattern: (identifier) @variable type: (_)? @type value: (_) @value)
(var_definition pattern: (identifier) @variable type: (_)? @type value: (_) @value)
(val_declaration name: (_) @variable type: (_) @type)
(typed_pattern pattern: (identifier) @variable type: (_) @type)
(enumerator . (identifier) @variable . "<-" . (_) @items)
(enumerator . (identifier) @variable . "=" . (_) @value)
((case_class_pattern (identifier) @variable) (#match? @variable "^[a-z]"))
((case_clause pattern: (identifier) @variable) (#match? @variable "^[a-z]"))
(tuple_pattern (identifier) @variable)
(function_definition body: [(call_expression) (instance_expression)] @returned)
