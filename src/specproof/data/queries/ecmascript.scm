; What JavaScript and TypeScript share.

(function_declaration name: (_) @name body: (_) @body) @definition.function
(generator_function_declaration name: (_) @name body: (_) @body) @definition.function
(class_declaration name: (_) @name (class_heritage)? @bases body: (_) @body) @definition.class
(method_definition name: [(property_identifier) (private_property_identifier)] @name body: (_) @body) @definition.function
(pair key: (property_identifier) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  @definition.function
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function body: (_) @body)
    (function_expression body: (_) @body)
    (generator_function body: (_) @body)
    (class (class_heritage)? @bases body: (_) @body)
    (object [(method_definition) (pair value: [(arrow_function) (function_expression)])]) @body
  ]) @definition.variable
(program (_ (variable_declarator name: (identifier) @name) @definition.variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @definition.variable))
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(export_statement "default" @name value: (class (class_heritage)? @bases body: (_) @body)) @definition.class
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#eq? @_prototype "prototype")) @definition.function
(assignment_expression
  left: (member_expression object: (_) @_holder property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#not-match? @_holder "^module$|^\\w+\\.prototype$")) @definition.entry
(assignment_expression
  left: (member_expression object: (identifier) @_module property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]
  (#eq? @_module "module")) @definition.function
(assignment_expression
  left: (member_expression object: (identifier) @_module)
  right: (function_expression name: (_) @name body: (_) @body)
  (#eq? @_module "module")) @definition.function
(assignment_expression right: (class name: (_) @name (class_heritage)? @bases body: (_) @body)) @definition.class
(assignment_expression
  left: (member_expression property: (_) @name)
  right: (class !name (class_heritage)? @bases body: (_) @body)) @definition.class

(import_statement) @import
(export_statement "export" @import)
; Another name for the same function.
(program (_ (variable_declarator name: (identifier) value: (identifier) @import)))
(export_statement (_ (variable_declarator name: (identifier) value: (identifier) @import)))
(assignment_expression
  left: (member_expression object: [(identifier) (member_expression)]) @import
  (#match? @import "^(module\\.exports|(module\\.)?exports\\.[\\w$]+)$"))
(call_expression function: (_) @_load arguments: (arguments . (string)) (#any-of? @_load "require" "import")) @import
(variable_declarator
  name: (_) @import
  value: [
    (call_expression function: (identifier) @_load arguments: (arguments . (string)))
    (await_expression (call_expression function: (import) @_load arguments: (arguments . (string))))
    (member_expression object: (call_expression function: (identifier) @_load arguments: (arguments . (string))))
  ]
  (#any-of? @_load "require" "import"))

(call_expression function: [(identifier) (super)] @name) @call
(call_expression function: (member_expression object: (_) @receiver property: (_) @name)) @call
(call_expression
  function: (member_expression
    object: [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]
    property: (_) @_how)
  (#any-of? @_how "call" "apply")) @call
(new_expression constructor: [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]) @call
(decorator [(identifier) @name (member_expression object: (_) @receiver property: (_) @name)]) @call

[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @block
(arrow_function) @block.closure
[(function_expression) (generator_function)] @block.selfless
(statement_block (function_declaration) @block.selfless)

(variable_declarator name: (identifier) @variable value: (_)? @value)
(assignment_expression left: (identifier) @variable.assigned right: (_) @value)
(assignment_expression left: (member_expression object: (this) property: (_) @variable.field) right: (_) @value)
(for_in_statement left: (identifier) @variable "of" right: (_) @items)
(for_in_statement left: (identifier) @variable)
(function_expression name: (identifier) @variable)
(arrow_function parameter: (identifier) @variable)
(catch_clause parameter: (identifier) @variable)
(shorthand_property_identifier_pattern) @variable
(pair_pattern value: (identifier) @variable)
(array_pattern (identifier) @variable)
(rest_pattern (identifier) @variable)
(assignment_pattern left: (identifier) @variable)
(return_statement [(call_expression) (new_expression) (identifier) (member_expression) (this)] @returned)
(arrow_function body: [(call_expression) (new_expression)] @returned)
