(field_definition property: [(property_identifier) (private_property_identifier)] @name) @definition.field
(field_definition property: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  @definition.field
(field_definition property: (_) @variable value: (_) @value)
(formal_parameters (identifier) @variable)
