; An element in lower case is the host's, whatever the file defines.
(jsx_opening_element name: (identifier) @name (#not-match? @name "^[a-z]")) @call
(jsx_self_closing_element name: (identifier) @name (#not-match? @name "^[a-z]")) @call
(jsx_opening_element name: (member_expression object: (_) @receiver property: (_) @name)) @call
(jsx_self_closing_element name: (member_expression object: (_) @receiver property: (_) @name)) @call
