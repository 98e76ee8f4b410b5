(package_header (qualified_identifier) @package)
[(import) (user_type) (navigation_expression)] @import

(class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body) @definition.class
(class_declaration name: (_) @name (delegation_specifiers) @bases) @definition.class
(object_declaration name: (_) @name (delegation_specifiers)? @bases (class_body)? @body) @definition.module
(object_literal "object" @name (delegation_specifiers)? @bases (class_body) @body) @definition.class
; A field opens no scope, so a companion's members are those of its class.
(companion_object "companion" @name (class_body)? @body) @definition.field
(type_alias type: (_) @name (user_type)? @bases) @definition.type
(function_declaration name: (_) @name (function_body)? @body) @definition.function
(function_declaration [(user_type) (nullable_type)] @owner name: (_) @name) @definition.function
(function_declaration name: (_) @name [(user_type) (nullable_type)] @returns) @definition.function
(secondary_constructor "constructor" @name (block)? @body) @definition.function
(enum_entry . (identifier) @name (class_body)? @body) @definition.field
(class_parameter ["val" "var"] . (identifier) @name) @definition.field
(class_body (property_declaration (variable_declaration (identifier) @name) . _? @body) @definition.field)
(enum_class_body (property_declaration (variable_declaration (identifier) @name) . _? @body) @definition.field)
(source_file (property_declaration (variable_declaration (identifier) @name) . _? @body) @definition.variable)
(source_file
  (property_declaration (user_type) @owner (variable_declaration (identifier) @name)) @definition.variable)

(call_expression . (identifier) @name) @call
(navigation_expression . (_) @receiver (identifier) @name .) @call
(infix_expression . (_) @receiver . (identifier) @name . (_) .) @call
(callable_reference (identifier) @name .) @call
(constructor_invocation (user_type) @name) @call
(constructor_delegation_call ["this" "super"] @name) @call
; The grammar takes `f<T>(x)` for two comparisons, and `a + f<T>()` for a call of `a + f`.
(binary_expression left: (identifier) @name operator: "<") @call
(binary_expression right: (identifier) @name) @call
(unary_expression argument: (identifier) @name) @call
(infix_expression (identifier) @name .) @call
(range_expression (identifier) @name .) @call
(in_expression (identifier) @name .) @call

(parameter (identifier) @variable . (_) @type)
(class_parameter (identifier) @variable . ":" . (_) @type)
(catch_block (identifier) @variable . (_) @type)
(variable_declaration (identifier) @variable . (_) @type)
(property_declaration (variable_declaration (identifier) @variable .) "=" . (_) @value)
(for_statement (variable_declaration (identifier) @variable .) . (_) @items)
(lambda_parameters (variable_declaration (identifier) @variable .))
(multi_variable_declaration (variable_declaration (identifier) @variable .))
(function_declaration (function_body "=" . (_) @returned))
