; Patterns with children are slow to compile for this grammar, so `languages/swift.py` finds the rest.
(import_declaration) @import
