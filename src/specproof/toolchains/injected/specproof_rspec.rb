# Loaded through SPEC_OPTS. Writes the events that toolchains/events.py describes, and leaves the formatters alone.
module SpecproofRSpec
  VARIABLE = "SPECPROOF_REPORTER".freeze

  class Recorder
    attr_accessor :loading
    attr_reader :saw_failure

    def initialize(settings_file)
      @settings_file = settings_file
      @events = File.join(File.dirname(settings_file), "#{Time.now.to_i}-#{Process.pid}.jsonl")
      @unloadable = {}
      File.write(@events, %({"event": "started", "runner": "rspec"}\n))
    end

    # Not before the specs have loaded: they may set up Bundler, which refuses a json gem that it did not choose.
    def read_settings
      require "json"
      @settings = JSON.parse(File.read(@settings_file, encoding: "UTF-8"))
      # A runner that a test starts is that test's own business.
      @settings["added"].each do |name, text|
        rest = ENV.fetch(name, "").gsub(text, "")
        ENV[name] = rest.empty? ? nil : rest
      end
    end

    def emit(event)
      File.open(@events, "a") { |file| file.puts(JSON.generate(event)) }
    end

    def unloadable(path, error)
      @saw_failure = true
      @unloadable[path] = error
    end

    def error_outside_examples(error)
      loading ? unloadable(loading, error) : @fails_outside = true
    end

    def partial?
      !@settings["only"].nil?
    end

    # Every file is loaded even so, since any of them may hold shared examples.
    def chosen(groups)
      only = (@settings["only"] || []).to_h { |file| [File.join(File.realpath(@settings["root"]), file), true] }
      @groups = groups.select { |group| !@unloadable.include?(file_of(group)) && (!partial? || only[file_of(group)]) }
    end

    def finish
      @unloadable.each do |path, error|
        emit({ event: "module", path: path, verdict: "unloadable" }.merge(error ? explain(error) : { kind: "helper" }))
      end
      # In the order of definition, so that a random order does not change which duplicate is the second.
      defined = RSpec.world.example_groups & (@groups || [])
      defined.group_by { |group| file_of(group) }.each do |file, groups|
        examples = groups.flat_map(&:descendants).flat_map(&:examples)
        emit(event: "group", path: file, tests: examples.map { |example| result(example) })
      end
      stopped = @groups && RSpec.world.wants_to_quit
      emit(event: "finished", partial: partial?, fails_outside_tests: !!@fails_outside, trouble: stopped ? "incomplete" : "")
    end

    private

    def file_of(group)
      File.expand_path(group.metadata[:rerun_file_path])
    end

    def result(example)
      outcome, about = example.execution_result, example.metadata
      verdict = { passed: "passed", failed: "failed" }.fetch(outcome.status, outcome.pending_exception ? "xfailed" : "skipped")
      @saw_failure ||= verdict == "failed"
      # RSpec names an example without a title after its last matcher, which varies with how far it got.
      title = about[:description_args].first.to_s
      groups = example.example_group.parent_groups.reverse.map(&:description)
      {
        titles: [*groups, title.empty? ? "example" : title].map { |text| plain(text) },
        verdict: verdict,
        defined_in: about[:absolute_file_path],
        line: about[:line_number],
        retried: about[:retry_attempts].to_i > 0
      }.merge(verdict == "failed" ? explain(outcome.exception) : {})
    end

    def explain(error)
      frames = (error.backtrace || []).grep(/\A#{Regexp.escape(File.realpath(@settings["root"]))}/).first(5)
      { kind: error.class.name.to_s, text: [error.message[0, 4000], *frames].map { |text| plain(text) }.join("\n") }
    end

    def plain(text)
      text.to_s.encode("UTF-8", invalid: :replace, undef: :replace)
    end
  end

  module Loading
    def load_file_handling_errors(method, file)
      RECORDER.loading = File.expand_path(file)
      super
    ensure
      RECORDER.loading = nil
    end

    def load_spec_files
      super
      # One file that does not load would otherwise end the run.
      RSpec.world.wants_to_quit = false
    end

    def fail_fast
      nil
    end

    def only_failures?
      false
    end
  end

  module Errors
    def notify_non_example_exception(error, *)
      RECORDER.error_outside_examples(error)
      super
    end
  end

  module Running
    def run_specs(groups)
      RECORDER.read_settings
      status = super(RECORDER.chosen(groups))
      RECORDER.finish
      # Failures are on file. Exiting 0 lets the command's later steps run, and show their own faults.
      RECORDER.saw_failure ? 0 : status
    end
  end

  if ENV[VARIABLE]
    RECORDER = Recorder.new(ENV.delete(VARIABLE))
    if RSpec.world.wants_to_quit
      # A helper that `.rspec` requires did not load, and RSpec has said why.
      RECORDER.read_settings
      RECORDER.unloadable("", nil)
      RECORDER.finish
    else
      RSpec::Core::Configuration.prepend(Loading)
      RSpec::Core::Reporter.prepend(Errors)
      RSpec::Core::Runner.prepend(Running)
    end
  end
end
