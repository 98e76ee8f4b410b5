<?php
// PHP runs this before any script. If that is PHPUnit, it asks for a JUnit report, and at the end turns it into the
// events that toolchains/events.py describes.

namespace Specproof;

final class PhpUnitRecorder
{
    const VARIABLE = 'SPECPROOF_REPORTER';
    const MAX_REPORT_BYTES = 268435456;

    private $settings;
    private $stem;
    private $report;
    private $partial = false;
    private $wantsNothing = false;
    private $stopsEarly = false;

    public function __construct()
    {
        $this->settings = json_decode(file_get_contents(getenv(self::VARIABLE)), true);
        $this->stem = $this->settings['events'] . '/' . time() . '-' . getmypid();
        // A runner that a test starts is that test's own business.
        foreach ($this->settings['added'] + [self::VARIABLE => getenv(self::VARIABLE)] as $name => $text) {
            $rest = str_replace($text, '', (string) getenv($name));
            putenv($rest === '' ? $name : "$name=$rest");
            unset($_SERVER[$name], $_ENV[$name]);
            $_SERVER += $rest === '' ? [] : [$name => $rest];
        }
        $this->emit(['event' => 'started', 'runner' => 'phpunit']);
    }

    public function arguments(array $given)
    {
        $program = array_shift($given);
        $given = array_values(preg_grep('/^--stop-on-/', $given, PREG_GREP_INVERT));
        $ours = ['--do-not-cache-result'];
        $theirs = self::option($given, '--log-junit');
        $this->report = $theirs === null ? "$this->stem.xml" : ($theirs[0] === '/' ? $theirs : getcwd() . "/$theirs");
        if ($theirs === null) {
            array_push($ours, '--log-junit', $this->report);
        } elseif (is_file($this->report)) {
            unlink($this->report);
        }
        if (self::option($given, '--filter') === null && ($filter = $this->filter()) !== null) {
            array_push($ours, '--filter', $filter);
            $this->partial = true;
        }
        $named = self::option($given, '--configuration') ?: self::option($given, '-c') ?: '.';
        $files = array_filter([$named, "$named/phpunit.xml", "$named/phpunit.dist.xml", "$named/phpunit.xml.dist"], 'is_file');
        $this->stopsEarly = $files && preg_match('/stopOn(Failure|Error|Defect)\s*=\s*.true/', file_get_contents(reset($files)));
        return array_merge([$program], $ours, $given);
    }

    public function finish()
    {
        clearstatcache();
        $size = is_file($this->report) ? filesize($this->report) : 0;
        $fatal = error_get_last();
        $finished = ['event' => 'finished', 'partial' => $this->partial];
        if (!$size) {
            if ($fatal && $fatal['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
                $text = substr("{$fatal['message']}\n{$fatal['file']}:{$fatal['line']}", 0, 8000);
                $this->emit(['event' => 'module', 'path' => '', 'verdict' => 'unloadable', 'kind' => 'fatal', 'text' => $text]);
                $this->emit($finished);
                exit(0);
            }
            return;
        }
        $document = new \DOMDocument();
        if ($size > self::MAX_REPORT_BYTES || !@$document->loadXML(file_get_contents($this->report), LIBXML_PARSEHUGE)) {
            return $this->emit($finished + ['trouble' => 'cut']);
        }
        $files = [];
        $failed = false;
        foreach ((new \DOMXPath($document))->query('//testcase') as $case) {
            $suite = $case->parentNode;
            while ($suite->parentNode instanceof \DOMElement && !$suite->hasAttribute('file')) {
                $suite = $suite->parentNode;
            }
            $result = self::result($case, $suite);
            $failed = $failed || $result['verdict'] === 'failed';
            $file = $suite->getAttribute('file') ?: $case->getAttribute('file') ?: $suite->getAttribute('name');
            if ($case->hasAttribute('class') || !in_array($case->getAttribute('name'), ['Error', 'Warning'])) {
                $files[$file][] = $result;
            } elseif ($result['verdict'] === 'failed') {
                // PHPUnit 9 puts a test of its own in the place of one whose data provider failed.
                $this->emit(['event' => 'module', 'path' => $file, 'verdict' => 'unloadable', 'kind' => 'provider', 'text' => $result['text']]);
            }
        }
        foreach ($files as $file => $tests) {
            $this->emit(['event' => 'group', 'path' => (string) $file, 'tests' => $tests]);
        }
        $this->emit($finished + ['trouble' => $failed && $this->stopsEarly ? 'incomplete' : '']);
        if ($failed || $this->wantsNothing) {
            // Failures are on file. Exiting 0 lets the command's later steps run, and show their own faults.
            exit(0);
        }
    }

    private static function result(\DOMElement $case, \DOMElement $suite)
    {
        $parts = explode(' with data set ', $case->getAttribute('name'), 2);
        $class = explode('\\', $suite->hasAttribute('file') ? $suite->getAttribute('name') : $case->getAttribute('class'));
        $result = [
            'titles' => [end($class), $parts[0]],
            'case' => isset($parts[1]) ? trim($parts[1], '"') : '',
            'verdict' => 'passed',
            'defined_in' => $case->getAttribute('file'),
            'line' => (int) $case->getAttribute('line'),
        ];
        foreach ($case->childNodes as $child) {
            $kind = $child instanceof \DOMElement ? $child->getAttribute('type') : '';
            // PHPUnit 9 writes a test without assertions as an error, though it counts it as passed.
            if (in_array($child->nodeName, ['failure', 'error']) && strpos($kind, 'Risky') === false) {
                return ['verdict' => 'failed', 'kind' => $kind, 'text' => substr($child->textContent, 0, 8000)] + $result;
            }
            if ($child->nodeName === 'skipped') {
                $result['verdict'] = 'skipped';
            }
        }
        return $result;
    }

    private function filter()
    {
        if ($this->settings['only'] === null) {
            return null;
        }
        $classes = [];
        foreach (preg_grep('/\.php$/', $this->settings['only']) as $file) {
            $path = $this->settings['root'] . "/$file";
            $source = is_file($path) ? file_get_contents($path) : '';
            // Other classes inherit the tests of these, and nothing here says which.
            if (preg_match('/\b(abstract\s+class|trait)\s+\w+\s*(\{|extends|implements)/', $source)) {
                return null;
            }
            preg_match_all('/\bclass\s+(\w+)/', $source, $found);
            $classes = array_merge($classes, $found[1]);
        }
        $this->wantsNothing = !$classes;
        return '/\b(' . (implode('|', $classes) ?: '(?!)') . ')::/';
    }

    private static function option(array $arguments, $name)
    {
        foreach ($arguments as $index => $argument) {
            if ($argument === $name && isset($arguments[$index + 1])) {
                return $arguments[$index + 1];
            }
            if (strpos($argument, "$name=") === 0) {
                return substr($argument, strlen($name) + 1);
            }
        }
        return null;
    }

    private function emit(array $event)
    {
        file_put_contents("$this->stem.jsonl", json_encode($event, JSON_INVALID_UTF8_SUBSTITUTE) . "\n", FILE_APPEND);
    }
}

if (
    getenv(PhpUnitRecorder::VARIABLE)
    && isset($_SERVER['argv'][0])
    && preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($_SERVER['argv'][0]))
    && !preg_grep('/^(-h|--help|--(atleast-|check-)?version|--list-.*|--.*-configuration|--warm-.*)$/', array_diff($_SERVER['argv'], ['--no-configuration']))
) {
    (function () {
        $recorder = new PhpUnitRecorder();
        $GLOBALS['argv'] = $_SERVER['argv'] = $recorder->arguments($_SERVER['argv']);
        $GLOBALS['argc'] = $_SERVER['argc'] = count($_SERVER['argv']);
        $process = getmypid();
        // Registered during shutdown, so that it is the last and its `exit` cuts no other short.
        register_shutdown_function(function () use ($recorder, $process) {
            if (getmypid() === $process) {
                register_shutdown_function([$recorder, 'finish']);
            }
        });
    })();
}
