use super::*;
use crate::php::{Index, Scanner};
use crate::source::Sources;

/// What `<?php CODE` returns, written compactly.
fn run(code: &str) -> String {
    let sources = Sources::in_memory(&[("main.php", &format!("<?php {code}"))]);
    let index = Index::build(&sources, Scanner::new(&[]), |_| true);
    let codebase = Codebase::new(&sources, &index, sources.walked().map(|(file, _)| file));
    let file = codebase.file(sources.find("main.php").unwrap());
    assert_eq!(file.problem, None, "{code}");
    show(&Interpreter::new(&codebase, NoHost).run_file(&file.main))
}

fn show(value: &Value) -> String {
    match &value.data {
        Data::Unknown => "?".into(),
        Data::Null => "null".into(),
        Data::OneOf(options) => options.iter().map(show).collect::<Vec<_>>().join("|"),
        Data::Array(array) => {
            let entries = array.entries().map(|entry| show(&entry.value) + if entry.maybe { "*" } else { "" });
            format!("[{}]", entries.chain(array.open.then(|| "..".to_string())).collect::<Vec<_>>().join(","))
        }
        _ => value.text().replace(crate::source::UNKNOWN, "?"),
    }
}

fn assert_all(cases: &[(&str, &str)]) {
    for (code, expected) in cases {
        assert_eq!(run(code), *expected, "{code}");
    }
}

#[test]
fn operators_and_functions_follow_php() {
    assert_all(&[
        ("return 2 * 60 + (int) '30s' - 10 % 4;", "148"),
        ("return 7 / 2;", "3.5"),
        ("return 1 / 0;", "?"),
        ("return '0' ?: null ?? 'last';", "last"),
        ("return max(30, min([200, '90']));", "90"),
        ("return sprintf('%s-%d', 'q', 2) . \"/{$unknown}\";", "q-2/?"),
        ("return array_map('trim', explode(',', 'a, b'));", "[a,b]"),
        ("return [...[1, 2], ...array_filter([0, 3])];", "[1,2,3]"),
        ("return array_replace_recursive(['q' => ['a', 'b']], ['q' => ['c']]);", "[[c,b]]"),
        ("return match (2) { 1 => 'a', 2, 3 => 'b', default => 'c' };", "b"),
    ]);
}

#[test]
fn undecided_branches_give_every_possibility() {
    assert_all(&[
        ("$q = 'a'; if (f()) { $q = 'b'; } return $q;", "b|a"),
        ("if (f()) { return 1; } return 2;", "1|2"),
        ("if (f()) { throw new E; } return 2;", "2"),
        ("switch (f()) { case 1: $q = 'a'; break; default: $q = 'b'; } return $q;", "a|b"),
        ("$list = [1]; if (f()) { $list[] = 2; } return $list;", "[1,2*]"),
        ("try { $t = 1; f(); } catch (E $e) { $t = 2; } return $t;", "1|2"),
    ]);
}

#[test]
fn loops_are_exact_or_unknown() {
    assert_all(&[
        ("$all = []; foreach ([1, 2, 3] as $n) { if ($n == 2) continue; $all[] = $n * 10; } return $all;", "[10,30]"),
        ("$sum = 0; for ($i = 1; $i <= 4; $i++) { $sum += $i; } return $sum;", "10"),
        ("$sum = 0; foreach (f() as $n) { $sum += 1; } return $sum;", "?"),
        ("$n = 0; while (true) { $n++; } return $n;", "?"),
    ]);
}

#[test]
fn objects_keep_their_state_through_branches_and_early_returns() {
    let class = "class A { public $t = 1; function set($t) { if (f()) { $this->t = 5; return $this; } $this->t = $t; return $this; } }";
    assert_eq!(run(&format!("{class} return (new A)->set(9)->t;")), "5|9");
    assert_eq!(
        run(&format!("{class} if (f()) {{ $a = new A; $a->t = 2; }} else {{ $a = new A; $a->t = 3; }} return $a->t;")),
        "2|3"
    );
}

#[test]
fn classes_resolve_constants_enums_and_late_binding() {
    assert_all(&[
        (
            "class A { const T = 1; static function t() { return static::T . self::T; } } class B extends A { const T = 2; } return B::t();",
            "21",
        ),
        (
            "enum L: string { case A = 'a'; function t() { return match ($this) { self::A => 5 }; } } return L::A->value . L::from('a')->t();",
            "a5",
        ),
        (
            "trait T { function a() { return 1; } } class A { use T { a as b; } function a() { return $this->b() + 1; } } return (new A)->a();",
            "2",
        ),
        ("define('X', 4); const Y = X * 2; function y($n = 1) { return Y + $n; } return y(n: 2);", "10"),
    ]);
}

#[test]
fn cycles_and_explosions_end_as_unknown() {
    assert_all(&[
        ("class A { const X = self::Y; const Y = self::X; } return A::X;", "?"),
        ("function f() { return f() + f(); } return f();", "?"),
        ("$s = 'x'; for ($i = 0; $i < 60; $i++) { $s .= $s; } return $s;", "?"),
    ]);
    assert!(run("$a = [1]; for ($i = 0; $i < 60; $i++) { $a = [$a, $a]; } return $a;").len() < 1 << 20);
}
