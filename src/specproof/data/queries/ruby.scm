((call !receiver method: (identifier) @_load) @import (#any-of? @_load "require" "require_relative" "autoload"))

(class name: (constant) @name superclass: (_ (_) @bases)? body: (_)? @body) @definition.class
(class
  name: (scope_resolution scope: (_)? @owner name: (_) @name)
  superclass: (_ (_) @bases)?
  body: (_)? @body) @definition.class
(module name: (constant) @name body: (_)? @body) @definition.module
(module name: (scope_resolution scope: (_)? @owner name: (_) @name) body: (_)? @body) @definition.module
(class
  name: [(constant) @name (scope_resolution name: (_) @name)]
  body: (_ (call !receiver method: (_) @_mix arguments: (_ [(constant) (scope_resolution)] @bases)))
  (#any-of? @_mix "include" "extend" "prepend")) @definition.class
(module
  name: [(constant) @name (scope_resolution name: (_) @name)]
  body: (_ (call !receiver method: (_) @_mix arguments: (_ [(constant) (scope_resolution)] @bases)))
  (#any-of? @_mix "include" "extend" "prepend")) @definition.module
(method name: (_) @name body: (_)? @body) @definition.function
(method name: (_) @name !body "end" @body) @definition.function
(singleton_method name: (_) @name body: (_)? @body) @definition.function
(singleton_method object: (constant) @owner name: (_) @name) @definition.function
(alias name: (_) @name) @definition.function
((call !receiver method: (_) @_define arguments: (_ . (simple_symbol) @name)) @definition.function
  (#any-of? @_define "alias_method" "define_method"))
((call !receiver method: (_) @_attribute arguments: (_ (simple_symbol) @name)) @definition.field
  (#any-of? @_attribute "attr_reader" "attr_writer" "attr_accessor"))
(assignment left: (constant) @name right: (_) @body) @definition.variable

(call !receiver method: [(identifier) (constant)] @name) @call
(call receiver: (_) @receiver method: [(identifier) (constant)] @name) @call
(super) @name @call
(alias alias: (identifier) @name) @call
(block_argument (simple_symbol) @name) @call
((call method: (_) @_send arguments: (_ . (simple_symbol) @name)) @call
  (#any-of? @_send "send" "public_send" "__send__" "method"))
((call !receiver method: (_) @_hook arguments: (_ (simple_symbol) @name)) @call
  (#match? @_hook "^(before_|after_|around_|validate$|delegate$|def_delegator|alias_method$)"))

(assignment left: [(identifier) (constant)] @variable right: (_) @value)
(operator_assignment left: (identifier) @variable right: (_) @value)
(assignment left: (instance_variable) @variable.field right: (_) @value)
(operator_assignment left: (instance_variable) @variable.field right: (_) @value)
(return (argument_list . (_) @returned .))
