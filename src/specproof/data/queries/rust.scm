(function_item name: (_) @name return_type: (_)? @returns body: (_) @body) @definition.function
(function_signature_item name: (_) @name return_type: (_)? @returns) @definition.function
(struct_item name: (_) @name body: (field_declaration_list)? @body) @definition.struct
(union_item name: (_) @name body: (_) @body) @definition.struct
(enum_item name: (_) @name body: (_) @body) @definition.enum
(enum_variant name: (_) @name) @definition.field
(trait_item name: (_) @name body: (_) @body) @definition.trait
(trait_item name: (_) @name bounds: (trait_bounds (_) @bases)) @definition.trait
(impl_item trait: (_)? @bases type: (_) @name body: (_) @body) @definition.extension
(type_item name: (_) @name type: (_) @bases) @definition.type
(mod_item name: (_) @name body: (_) @body) @definition.module
(macro_definition name: (_) @name . (_)? @body) @definition.macro
(const_item name: (_) @name value: (_)? @body) @definition.variable
(static_item name: (_) @name value: (_)? @body) @definition.variable
(struct_item body: (field_declaration_list (field_declaration name: (_) @name) @definition.field))

[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import
(mod_item body: (declaration_list "{" @import))
(call_expression function: (scoped_identifier path: [(identifier) (scoped_identifier) (crate) (super)] @import))

(call_expression
  function: [
    (identifier) @name
    (field_expression value: (_) @receiver field: (field_identifier) @name)
    (scoped_identifier path: (_) @receiver name: (_) @name)
    (generic_function
      function: [
        (identifier) @name
        (field_expression value: (_) @receiver field: (field_identifier) @name)
        (scoped_identifier path: (_) @receiver name: (_) @name)
      ])
  ]) @call
(struct_expression
  name: [
    (type_identifier) @name
    (scoped_type_identifier path: (_) @receiver name: (_) @name)
    (generic_type_with_turbofish type: (type_identifier) @name)
  ]) @call
(macro_invocation macro: [(identifier) @name (scoped_identifier path: (_) @receiver name: (_) @name)]) @call
[(token_tree) (token_repetition)] @calls

[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @block
(closure_expression) @block.closure

(parameter pattern: (identifier) @variable type: (_) @type)
(function_item type_parameters: (_ (type_parameter name: (_) @variable.type bounds: (trait_bounds . (_) @value)?)))
(struct_item body: (field_declaration_list (field_declaration name: (_) @variable type: (_) @type)))
(const_item name: (_) @variable type: (_) @type)
(static_item name: (_) @variable type: (_) @type)
(let_declaration pattern: (identifier) @variable type: (_)? @type value: (_)? @value)
(for_expression pattern: (identifier) @variable value: (_) @items)
(let_condition
  pattern: (tuple_struct_pattern type: (identifier) @_some . (identifier) @variable)
  value: (_) @items
  (#any-of? @_some "Some" "Ok"))
(let_declaration
  pattern: (tuple_struct_pattern type: (identifier) @_some . (identifier) @variable)
  value: (_) @items
  (#any-of? @_some "Some" "Ok"))
(closure_parameters (identifier) @variable)
; A name that starts with a capital is a variant or a constant, and binds nothing.
([
  (tuple_struct_pattern (identifier) @variable)
  (tuple_pattern (identifier) @variable)
  (slice_pattern (identifier) @variable)
  (ref_pattern (identifier) @variable)
  (mut_pattern (identifier) @variable)
  (reference_pattern (identifier) @variable)
  (captured_pattern (identifier) @variable)
  (match_pattern . (identifier) @variable)
  (field_pattern pattern: (identifier) @variable)
  (field_pattern name: (shorthand_field_identifier) @variable)
] (#not-match? @variable "^[A-Z]"))
