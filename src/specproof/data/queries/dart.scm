; A @type or @returns is the node after the type, and a @value the first node of the expression.

(class_definition name: (_) @name superclass: (_)? @bases body: (_) @body) @definition.class
(class_definition name: (_) @name interfaces: (_) @bases) @definition.class
(class_definition (mixin_application_class . (identifier) @name (mixin_application) @bases)) @definition.class
(mixin_declaration (identifier) @name (class_body) @body) @definition.trait
(mixin_declaration (identifier) @name [(type_identifier) (interfaces)] @bases) @definition.trait
(enum_declaration name: (_) @name body: (_) @body) @definition.enum
(enum_declaration name: (_) @name [(mixins) (interfaces)] @bases) @definition.enum
(enum_constant name: (_) @name) @definition.field
(extension_declaration "on" . (type_identifier) @name body: (_) @body) @definition.extension
(extension_type_declaration name: (_) @name body: (_) @body) @definition.class
(type_alias . (type_identifier) @name "=") @definition.type
(type_alias (type_identifier) @name . (formal_parameter_list)) @definition.type

(program (function_signature name: (_) @name @returns) @definition.function)
(program (function_signature name: (_) @name) @definition.function . (function_body) @body)
(program (getter_signature name: (_) @name @returns) @definition.property . (function_body) @body)
(program (setter_signature name: (_) @name) @definition.property . (function_body) @body)
(lambda_expression (function_signature name: (_) @name @returns) body: (_) @body) @definition.function
(declaration (function_signature name: (_) @name @returns)) @definition.function
(declaration (getter_signature name: (_) @name @returns)) @definition.property
((method_signature (function_signature name: (_) @name @returns)) @definition.function . (function_body) @body)
((method_signature (getter_signature name: (_) @name @returns)) @definition.property . (function_body) @body)
((method_signature (setter_signature name: (_) @name)) @definition.property . (function_body) @body)
((method_signature (operator_signature "operator" . _ @name)) @definition.function . (function_body) @body)
(declaration
  [
    (constructor_signature (identifier) @name @returns . (formal_parameter_list))
    (constant_constructor_signature (identifier) @name @returns . (formal_parameter_list))
    (factory_constructor_signature (identifier) @name @returns . (formal_parameter_list))
    (redirecting_factory_constructor_signature (identifier) @name @returns . (formal_parameter_list))
  ]
  (initializers)? @body) @definition.constructor
((method_signature
  [
    (constructor_signature (identifier) @name @returns . (formal_parameter_list))
    (factory_constructor_signature (identifier) @name @returns . (formal_parameter_list))
  ]) @definition.constructor . (function_body) @body)
(declaration (_ [(initialized_identifier . (identifier) @name) (static_final_declaration . (identifier) @name)]))
  @definition.field
(program (_ [(initialized_identifier . (identifier) @name) (static_final_declaration . (identifier) @name)]
  @definition.variable))

[(import_specification) (library_export) (part_directive) (part_of_directive)] @import

(_ (selector (argument_part))) @calls
(_ (cascade_section)) @calls
(relational_expression . (relational_expression)) @calls
(new_expression . (type_identifier) @name . [(type_arguments) (arguments)]) @call
(new_expression (type_identifier) @receiver [(identifier) (type_identifier)] @name . [(type_arguments) (arguments)]) @call
(const_object_expression (const_builtin) . (type_identifier) @name . [(type_arguments) (arguments)]) @call
(const_object_expression
  (type_identifier) @receiver [(identifier) (type_identifier)] @name . [(type_arguments) (arguments)]) @call
(constructor_invocation (type_identifier) @receiver (identifier) @name) @call
(initializer_list_entry (super) @name . (arguments)) @call
(initializer_list_entry (super) @receiver . (identifier) @name) @call
(redirection (this) @name . (arguments)) @call
(redirection (this) @receiver . (identifier) @name) @call
(annotation name: [(identifier) @name (scoped_identifier scope: (_) @receiver name: (_) @name)] (arguments)) @call

[(block) (for_statement) (for_element) (function_type) (switch_statement_case) (switch_expression_case)] @block
(function_expression) @block.closure

(formal_parameter (identifier) @variable @type)
(initialized_variable_definition name: (_) @variable @type . (_)? @value)
(initialized_identifier_list (initialized_identifier . (identifier) @variable . (_)? @value)) @type
(static_final_declaration_list (static_final_declaration . (identifier) @variable . (_) @value)) @type
(for_loop_parts name: (_) @variable @type . value: (_) @items)
(catch_parameters (identifier) @variable)
(variable_pattern (identifier) @variable @type)
(pattern_variable_declaration (_ (constant_pattern (identifier) @variable)))
