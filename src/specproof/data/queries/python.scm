(function_definition name: (identifier) @name return_type: (_)? @returns body: (_) @body) @definition.function
(class_definition name: (identifier) @name superclasses: (_)? @bases body: (_) @body) @definition.class
(type_alias_statement left: (type . (_) @name)) @definition.type
(module (expression_statement (assignment left: (identifier) @name right: (_)? @body) @definition.variable))
(class_definition
  body: (block (expression_statement (assignment left: (identifier) @name right: (_)? @body) @definition.field)))

[(import_statement) (import_from_statement)] @import

(call function: [(identifier) (attribute)] @callee)
; The grammar reads `[*f()]` as a call of `*f`.
(call function: [(list_splat [(identifier) (attribute)] @callee) (parenthesized_expression [(identifier) (attribute)] @callee)])
(decorator [(identifier) (attribute)] @callee)

(parameters (identifier) @variable.parameter)
(default_parameter name: (identifier) @variable.parameter)
(typed_parameter . (identifier) @variable type: (_) @type)
(typed_default_parameter name: (identifier) @variable type: (_) @type)
(assignment left: (identifier) @variable type: (_)? @type right: (_)? @value)
(assignment
  left: (attribute object: (identifier) @_self attribute: (identifier) @variable.field)
  type: (_)? @type
  right: (_)? @value
  (#eq? @_self "self"))
(named_expression name: (identifier) @variable value: (_) @value)
(with_item (as_pattern . (_) @entered alias: (as_pattern_target (identifier) @variable)))
(for_statement left: (identifier) @variable right: (_) @items)
(for_in_clause left: (identifier) @variable right: (_) @items)
(lambda_parameters (identifier) @variable)
(pattern_list (identifier) @variable)
(tuple_pattern (identifier) @variable)
(list_pattern (identifier) @variable)
(list_splat_pattern (identifier) @variable)
(dictionary_splat_pattern (identifier) @variable)
(return_statement [(call) (identifier) (attribute)] @returned)
(yield [(call) (identifier) (attribute)] @returned)
