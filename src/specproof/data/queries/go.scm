(package_clause (package_identifier) @package)
(import_spec) @import

(function_declaration name: (_) @name body: (_)? @body) @definition.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name body: (_)? @body)
  @definition.function
(type_spec type: (interface_type (method_elem name: (_) @name) @definition.function))
; Of several results, the first is the value and the rest are mostly errors.
(function_declaration
  name: (_) @name
  result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns]) @definition.function
(method_declaration
  name: (_) @name
  result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns]) @definition.function
(type_spec
  type: (interface_type
    (method_elem
      name: (_) @name
      result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns])
    @definition.function))
(type_spec name: (_) @name) @definition.type
(type_spec name: (_) @name type: [(struct_type (field_declaration_list) @body) (interface_type "{" @body)]) @definition.type
(type_spec name: (_) @name type: (struct_type (field_declaration_list (field_declaration !name type: (_) @bases))))
  @definition.type
(type_spec name: (_) @name type: (interface_type (type_elem) @bases)) @definition.type
(type_alias name: (_) @name type: (_) @bases) @definition.type
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name) @definition.field)))
(source_file (const_declaration (const_spec name: (identifier) @name value: (_)? @body) @definition.variable))
(source_file (var_declaration (var_spec name: (identifier) @name value: (_)? @body) @definition.variable))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name value: (_)? @body) @definition.variable)))

(call_expression function: [(identifier) @name (selector_expression operand: (_) @receiver field: (_) @name)]) @call
(call_expression
  function: (index_expression operand: [(identifier) @name (selector_expression operand: (_) @receiver field: (_) @name)]))
  @call
; The grammar cannot tell `F[T](x)` from a conversion.
(type_conversion_expression
  type: (generic_type type: [(type_identifier) @name (qualified_type package: (_) @receiver name: (_) @name)])) @call
(composite_literal
  type: [
    (type_identifier) @name
    (qualified_type package: (_) @receiver name: (_) @name)
    (generic_type type: [(type_identifier) @name (qualified_type package: (_) @receiver name: (_) @name)])
  ]) @call

[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (default_case) (communication_case) (function_type)
] @block
(func_literal) @block.closure

(parameter_declaration name: (identifier) @variable type: (_) @type)
(variadic_parameter_declaration name: (identifier) @variable)
(type_parameter_declaration name: (identifier) @variable.type type: (_) @value)
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @variable type: (_) @type))))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (type_identifier) @variable @type))))
(var_spec name: (identifier) @variable type: (_)? @type)
(var_spec . name: (identifier) @variable value: (expression_list . (_) @value))
(short_var_declaration left: (expression_list (identifier) @variable))
(short_var_declaration left: (expression_list . (identifier) @variable) right: (expression_list . (_) @value))
(short_var_declaration
  left: (expression_list . (identifier) @variable)
  right: (expression_list . (type_assertion_expression type: (_) @type)))
(range_clause left: (expression_list (identifier) @variable))
(range_clause left: (expression_list (_) . (identifier) @variable) right: (_) @items)
(type_switch_statement alias: (expression_list (identifier) @variable))
(receive_statement left: (expression_list (identifier) @variable))
