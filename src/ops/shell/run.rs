//! Runs a script on paper: every path that its variables leave open.

use super::syntax::{Block, Command, Script, Statement};
use super::{condition, words};
use crate::ops::repo::{Repo, mentions_app};
use crate::ops::roles::{names_web_server, names_worker};
use crate::ops::{Action, Arm, Container, Keeper, Launch, Manager, Step};
use crate::source::path::{file_name, has_word};
use crate::source::{Environment, FileId, Layer, Name, Rank, Setting, Sourced, Span, Text, UNSET, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::Arc;

/// Statements run before a script is given up on.
const FUEL: usize = 200_000;
const MAX_DEPTH: usize = 40;
const MAX_LOOP_VALUES: usize = 32;

/// What a process inherits from the one that starts it.
#[derive(Clone, Default)]
pub struct Scope {
    pub env: Environment,
    pub keepers: Vec<Keeper>,
    pub container: Option<Arc<Container>>,
    /// A variable that nothing in sight sets is empty, so conditions can be decided.
    pub closed: bool,
    /// Commands run on a CI runner, where they touch no live app.
    pub on_runner: bool,
    pub remote: bool,
    pub(super) args: Option<Vec<Text>>,
    /// The script has read the app's `.env`.
    has_dotenv: bool,
    variables: Rc<Layer>,
    exported: Rc<FxHashSet<Name>>,
    functions: Rc<FxHashMap<Name, Rc<Statement>>>,
}

impl Scope {
    pub fn new(env: Environment, keepers: Vec<Keeper>) -> Scope {
        Scope { env, keepers, ..Scope::default() }
    }

    pub fn set(&mut self, name: &Text, value: Text) {
        Rc::make_mut(&mut self.variables).extend([Variable::named(name, value, Rank::Deployment)]);
    }

    pub fn export(&mut self, name: &Text, value: Text) {
        self.set(name, value);
        Rc::make_mut(&mut self.exported).insert(name.as_str().into());
    }

    /// What a child process sees.
    pub fn child_env(&self) -> Environment {
        let is_passed = |name: &Name, value: &Text| {
            (self.exported.contains(name) || self.env.get(name).is_some()) && !value.contains(UNSET)
        };
        let passed = self.variables.iter().filter(|(name, variable)| is_passed(name, &variable.value));
        self.env.clone().with(passed.map(|(name, variable)| (name.clone(), variable.clone())).collect::<Layer>())
    }
}

/// What running something showed.
#[derive(Default)]
pub struct Trace {
    pub launches: Vec<Launch>,
    pub steps: Vec<Step>,
    /// The scripts, targets and tasks that it called.
    pub called: Vec<String>,
    /// The variables of the last program to be started with `exec`.
    pub main_env: Option<Environment>,
    /// It starts a web server, as a container's start script does.
    pub serves: bool,
    /// Something that is named as a worker runs a command that cannot be followed.
    pub has_hidden_worker: bool,
    /// The env file that it copied to `.env`.
    pub dotenv: Option<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// With whether the command succeeded, if that is known.
    Next(Option<bool>),
    Return,
    Exit {
        failed: bool,
    },
}

pub(super) const CONTINUE: Flow = Flow::Next(None);

pub struct Shell<'r> {
    pub repo: &'r Repo<'r>,
    pub scope: Scope,
    pub trace: Trace,
    /// The start of the command that is running.
    pub(super) line: Span,
    /// That command before expansion, where the names of unresolved variables still show.
    pub(super) written: String,
    exit_trap: Option<Text>,
    /// A server runs in the background, so a bare `wait` never ends.
    has_server_child: bool,
    arms: Vec<Arm>,
    statements: Vec<Option<Span>>,
    running: Vec<String>,
    choices: usize,
    fuel: usize,
}

impl<'r> Shell<'r> {
    pub fn new(repo: &'r Repo<'r>, scope: Scope) -> Shell<'r> {
        Shell {
            repo,
            scope,
            trace: Trace::default(),
            line: Span::BUILTIN,
            written: String::new(),
            exit_trap: None,
            has_server_child: false,
            arms: Vec::new(),
            statements: vec![None],
            running: Vec::new(),
            choices: 0,
            fuel: FUEL,
        }
    }

    /// Runs `body` as a child process, whose changes to the scope end with it.
    pub fn child(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        body(self);
        self.scope = outer;
    }

    /// Runs the script, target or task called `name`, unless it is already running.
    pub fn enter(&mut self, name: String, body: impl FnOnce(&mut Self)) {
        if self.running.len() >= MAX_DEPTH || self.fuel == 0 {
            return self.step(Action::Unseen, self.line);
        }
        self.fuel -= 1;
        if !self.running.contains(&name) {
            self.trace.called.extend((!self.running.is_empty()).then(|| name.clone()));
            self.running.push(name);
            body(self);
            self.running.pop();
        }
    }

    pub fn step(&mut self, action: Action, at: Span) {
        if !self.scope.on_runner || matches!(action, Action::RestartAll | Action::ReplaceContainers | Action::Unseen) {
            let (arms, statements) = (self.arms.clone(), self.statements.clone());
            self.trace.steps.push(Step {
                action,
                at: at.written().unwrap_or(self.line),
                arms,
                statements,
                artisan: None,
                for_production: self.scope.remote,
            });
        }
    }

    /// Runs shell source in this process.
    pub fn script(&mut self, text: &Text) {
        let script = Script::parse(text);
        script.problem.iter().filter(|_| mentions_app(text)).for_each(|problem| self.repo.report(problem.clone()));
        self.block(&script.body);
    }

    /// Runs a script file in this process.
    pub fn source(&mut self, file: FileId) {
        let known = self.repo.scripts.borrow().get(&file).cloned();
        let script = known.unwrap_or_else(|| {
            // Ansible, Envoyer and their like fill in `{{ … }}` before the script runs.
            let text = self.repo.text(file);
            let text = text.substitute("{{ ", "}}", |_| Text::unknown());
            let script = Rc::new(if text.lines().next().is_some_and(|first| first.contains("execline")) {
                execline(&text)
            } else {
                Script::parse(&text)
            });
            script.problem.iter().filter(|_| mentions_app(&text)).for_each(|problem| self.repo.report(problem.clone()));
            self.repo.scripts.borrow_mut().insert(file, script.clone());
            script
        });
        if !self.scope.keepers.is_empty() || self.scope.container.is_some() {
            self.repo.claim(file);
        }
        self.enter(self.repo.path(file).to_string(), |shell| _ = shell.block(&script.body));
    }

    /// Runs a script file to its exit.
    pub fn run_file(&mut self, file: FileId) {
        let outer = self.exit_trap.take();
        self.source(file);
        if let Some(handler) = std::mem::replace(&mut self.exit_trap, outer) {
            let first = self.trace.steps.len();
            self.enter(handler.to_string(), |shell| shell.script(&handler));
            // What a trap changes is a rollback.
            let steps = self.trace.steps.split_off(first);
            self.trace.steps.extend(steps.into_iter().filter(|step| step.action.change().is_none()));
        }
    }

    pub fn lookup(&self, name: &str) -> Option<Text> {
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => self.scope.args.as_ref().map(|args| Text::join(args, words::ITEM_BREAK)),
            ("#", _) => self.scope.args.as_ref().map(|args| Text::plain(&args.len().to_string())),
            (_, Ok(position)) => self.scope.args.as_ref()?.get(position.checked_sub(1)?).cloned(),
            ("FORGE_PHP", _) => Some(Text::plain("php")),
            ("FORGE_COMPOSER", _) => Some(Text::plain("composer")),
            _ => self
                .scope
                .variables
                .get(name)
                .or_else(|| self.repo.declared.get(name))
                .or_else(|| self.scope.env.get(name))
                .or_else(|| self.repo.dotenv.get(name).filter(|_| self.scope.has_dotenv))
                .map(|variable| variable.value.clone()),
        }
    }

    pub fn words(&self, line: &Text) -> Vec<Text> {
        words::split(line, &|name| self.lookup(name))
    }

    pub(super) fn value(&self, word: &Text) -> Text {
        words::single(word, &|name| self.lookup(name))
    }

    fn block(&mut self, block: &Block) -> Flow {
        let (mut flow, outer) = (Flow::Next(Some(true)), self.statements.last().copied().flatten());
        for (span, statement) in block {
            self.set_statement(span.written());
            flow = self.statement(statement);
            if !matches!(flow, Flow::Next(_)) {
                break;
            }
        }
        self.set_statement(outer);
        flow
    }

    fn set_statement(&mut self, span: Option<Span>) {
        self.statements.last_mut().into_iter().for_each(|last| *last = span);
    }

    /// Runs the parts of one statement.
    fn parts(&mut self, block: &Block) -> Flow {
        block.iter().fold(Flow::Next(Some(true)), |_, (_, statement)| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        if self.fuel == 0 {
            self.step(Action::Unseen, self.line);
            return Flow::Exit { failed: false };
        }
        self.fuel -= 1;
        match statement {
            Statement::Command(command) => return self.command(command),
            Statement::Assign { name, value, appends, exported } => {
                self.assign(name, value.as_ref(), *appends, *exported)
            }
            Statement::Group(block) => return self.block(block),
            Statement::Subshell(block) => self.child(|shell| _ = shell.block(block)),
            Statement::Pipeline(parts) => return parts.iter().fold(CONTINUE, |_, part| self.statement(part)),
            Statement::Then { first, second, on_success } => {
                return match self.statement(first) {
                    Flow::Next(Some(succeeded)) if succeeded == *on_success => self.statement(second),
                    // A command is expected to work; a test may go either way.
                    Flow::Next(None) if *on_success && !is_test(first) => self.statement(second),
                    Flow::Next(None) => {
                        self.either(2, |shell, arm| if arm == 0 { shell.statement(second) } else { CONTINUE })
                    }
                    other => other,
                };
            }
            Statement::Not(inner) => {
                if let Flow::Next(succeeded) = self.statement(inner) {
                    return Flow::Next(succeeded.map(|succeeded| !succeeded));
                }
            }
            Statement::If(clauses) => {
                return self.choose(clauses.iter(), |shell, (condition, body)| {
                    (if let Flow::Next(holds) = shell.parts(condition) { holds } else { None }, body)
                });
            }
            Statement::Case { subject, arms } => {
                let subject = condition::settled(&self.value(subject)).filter(|_| self.scope.closed);
                return self.choose(arms.iter(), |shell, (patterns, body)| {
                    let answers: Vec<_> = patterns
                        .iter()
                        .map(|pattern| condition::matches(subject.as_deref(), &shell.value(pattern)))
                        .collect();
                    (
                        [Some(true), None].into_iter().find(|answer| answers.contains(answer)).unwrap_or(Some(false)),
                        body,
                    )
                });
            }
            Statement::Repeat(body) => _ = self.block(body),
            Statement::Loop { condition, body, until, at } => {
                // `until` ends when its command exits with 0.
                if *until {
                    self.parts(condition);
                }
                self.kept_by(Keeper::new(Manager::Loop, "", *at), |shell| {
                    let skipped = !until && shell.parts(condition) == Flow::Next(Some(false));
                    (!skipped).then(|| shell.block(body));
                });
            }
            Statement::For { name, values, body } => {
                let values: Vec<Text> = values.iter().flat_map(|value| self.words(value)).collect();
                let listed = !values.is_empty()
                    && values.len() <= MAX_LOOP_VALUES
                    && values.iter().all(|value| !value.contains(['*', '{']));
                for value in if listed { values } else { vec![Text::unknown()] } {
                    self.scope.set(name, value);
                    self.block(body);
                }
            }
            Statement::Function(name, body) => {
                _ = Rc::make_mut(&mut self.scope.functions).insert(name.clone(), body.clone())
            }
            Statement::Background(inner, at) => {
                self.in_background(*at, |shell| _ = shell.statement(inner));
                self.has_server_child |= names_web_server(&self.written);
            }
        }
        CONTINUE
    }

    pub(super) fn in_background(&mut self, at: Span, body: impl FnOnce(&mut Self)) {
        let keeper =
            Keeper { restarts: Setting::Known(Sourced::new(false, at)), ..Keeper::new(Manager::Background, "", at) };
        self.child(|shell| shell.kept_by(keeper, body));
    }

    pub fn kept_by(&mut self, keeper: Keeper, body: impl FnOnce(&mut Self)) {
        let (launches, steps, is_worker) =
            (self.trace.launches.len(), self.trace.steps.len(), names_worker(&keeper.name));
        self.scope.keepers.push(keeper);
        body(self);
        self.scope.keepers.pop();
        let is_unseen = self.trace.steps.iter().skip(steps).any(|step| step.action == Action::Unseen);
        self.trace.has_hidden_worker |= is_worker && is_unseen && self.trace.launches.len() == launches;
    }

    pub(super) fn is_in_branch(&self) -> bool {
        !self.arms.is_empty()
    }

    fn assign(&mut self, name: &Text, value: Option<&Text>, appends: bool, exported: bool) {
        let captured =
            value.and_then(|value| Some(value.part(value.trim_matches('"').strip_prefix("$(")?.strip_suffix(')')?)));
        let touches_app = |command: &Text| ["artisan ", "git pull"].iter().any(|words| command.contains(words));
        if let Some(command) = captured.filter(|command| touches_app(command) && !command.contains("$(")) {
            self.child(|shell| shell.script(&command));
        }
        let items = value.and_then(|value| Some(value.part(value.strip_prefix('(')?.strip_suffix(')')?)));
        let new = items
            .as_ref()
            .map(|items| Text::join(&self.words(items), words::ITEM_BREAK))
            .or_else(|| Some(self.value(value?)));
        let old = self.lookup(name).filter(|old| (appends || new.is_none()) && old.len() < 1 << 16);
        if old.is_some() || new.is_some() {
            let value = Text::join(old.iter().chain(&new), if items.is_some() { words::ITEM_BREAK } else { "" });
            if exported { self.scope.export(name, value) } else { self.scope.set(name, value) }
        }
    }

    /// Runs the first arm that applies, or each that may.
    fn choose<'b, T>(
        &mut self,
        arms: impl Iterator<Item = T>,
        mut applies: impl FnMut(&mut Self, T) -> (Option<bool>, &'b Block),
    ) -> Flow {
        let (mut open, mut exhaustive) = (Vec::new(), false);
        for arm in arms {
            let (holds, body) = applies(self, arm);
            open.extend((holds != Some(false)).then_some(body));
            exhaustive = holds == Some(true);
            if exhaustive {
                break;
            }
        }
        match open[..] {
            [] => CONTINUE,
            [only] if exhaustive => self.block(only),
            _ => self.either(open.len() + usize::from(!exhaustive), |shell, arm| {
                open.get(arm).map_or(CONTINUE, |body| shell.block(body))
            }),
        }
    }

    /// Runs `count` alternatives, after which a variable is known only if they agree on it.
    fn either(&mut self, count: usize, mut run: impl FnMut(&mut Self, usize) -> Flow) -> Flow {
        self.choices += 1;
        let (choice, before) = (self.choices, self.scope.variables.clone());
        let (mut outcomes, mut stopped) = (Vec::new(), CONTINUE);
        for index in 0..count {
            let steps = self.trace.steps.len();
            self.scope.variables = before.clone();
            self.arms.push(Arm { choice, index });
            self.statements.push(None);
            match run(self, index) {
                Flow::Next(_) => outcomes.push(self.scope.variables.clone()),
                // A rollback or an error message is no part of the deploy.
                Flow::Exit { failed: true } => self.trace.steps.truncate(steps),
                flow => stopped = flow,
            }
            self.statements.pop();
            self.arms.pop();
        }
        let Some(mut merged) = outcomes.pop() else { return stopped };
        for other in outcomes.iter().filter(|other| !Rc::ptr_eq(other, &merged)).cloned().collect::<Vec<_>>() {
            self.fuel = self.fuel.saturating_sub(other.len() / 16);
            let value =
                |layer: &Layer, name: &Name| layer.get(name).map(|variable| variable.value.as_str().to_string());
            let differing: Vec<_> = other
                .iter()
                .chain(merged.iter())
                .filter(|(name, _)| value(&other, name) != value(&merged, name))
                .collect();
            let unknown: Vec<_> = differing
                .into_iter()
                .map(|(name, variable)| (name.clone(), Variable { value: Text::unknown(), ..variable.clone() }))
                .collect();
            Rc::make_mut(&mut merged).extend(unknown);
        }
        self.scope.variables = merged;
        CONTINUE
    }

    fn command(&mut self, command: &Command) -> Flow {
        let words = self.words(&command.line);
        self.line = command.line.trimmed().span().point();
        command.line.trim().clone_into(&mut self.written);
        let Some((program, args)) = words.split_first() else { return CONTINUE };
        let decidable = self.scope.closed || !command.line.contains('$');
        if let Some(function) = self.scope.functions.get(program.as_str()).cloned() {
            let (outer, mut flow) = (self.scope.args.replace(args.to_vec()), CONTINUE);
            self.enter(format!("{}()", program.as_str()), |shell| flow = shell.statement(&function));
            self.scope.args = outer;
            return if let Flow::Exit { .. } = flow { flow } else { CONTINUE };
        }
        match program.as_str() {
            "true" | ":" | "false" => return Flow::Next(Some(program.as_str() != "false").filter(|_| decidable)),
            "test" => return Flow::Next(condition::test(args).filter(|_| decidable)),
            "[" | "[[" => {
                return Flow::Next(condition::test(&args[..args.len().saturating_sub(1)]).filter(|_| decidable));
            }
            "exit" => return Flow::Exit { failed: args.first().is_some_and(|status| status.as_str() != "0") },
            "return" => return Flow::Return,
            "shift" => {
                let count = args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                self.scope.args.iter_mut().for_each(|args| _ = args.drain(..args.len().min(count)));
            }
            "trap" => {
                let on_exit = args.iter().skip(1).any(|signal| matches!(signal.as_str(), "EXIT" | "0"));
                self.exit_trap = args.first().filter(|_| on_exit).cloned().or(self.exit_trap.take());
            }
            "set" if args.first().is_some_and(|first| first.as_str() == "--") => {
                self.scope.args = Some(args[1..].to_vec()).filter(|args| args.len() < 1000)
            }
            "source" | "." => self.include(args),
            // As with `ssh-agent` or a version manager, a program prints variables to set.
            "eval" if self.written.contains("$(") => self.scope.closed = false,
            "eval" => self.enter(format!("eval {}", self.fuel), |shell| shell.script(&Text::join(args, " "))),
            "wait" if args.is_empty() && self.has_server_child => {}
            // The script now ends when a background command does, which leaves the restart to whatever runs it.
            "wait" => self
                .trace
                .launches
                .iter_mut()
                .for_each(|launch| launch.keepers.retain(|keeper| keeper.manager != Manager::Background)),
            _ => {
                self.child(|shell| {
                    for (name, value) in command.assignments.iter().filter_map(words::assignment) {
                        shell.scope.export(&name, shell.value(&value));
                    }
                    shell.program(&words, command.input.as_ref());
                });
                if program.as_str() == "exec" && !args.is_empty() {
                    self.trace.main_env = Some(self.scope.child_env());
                    return Flow::Exit { failed: false };
                }
            }
        }
        CONTINUE
    }

    fn include(&mut self, args: &[Text]) {
        let Some(path) = args.first() else { return };
        match self.resolve(path) {
            Some(file) => self.source(file),
            None if has_word(path, &["env", "profile", "bashrc", "nvm", "activate", "etc"]) => {
                self.scope.has_dotenv |= file_name(path) == ".env";
                self.scope.closed = false
            }
            None => self.step(Action::Unseen, self.line),
        }
    }

    pub fn resolve(&self, path: &Text) -> Option<FileId> {
        self.repo.resolve(path, self.line.written().map(|line| line.file), self.scope.container.as_deref())
    }
}

fn is_test(statement: &Statement) -> bool {
    match statement {
        Statement::Command(command) => command.line.starts_with('[') || command.line.starts_with("test "),
        Statement::Then { second, .. } => is_test(second),
        _ => false,
    }
}

/// An execline script is a chain of programs with braces between them, so each line is read by itself.
fn execline(text: &Text) -> Script {
    let lines: Vec<Text> = text
        .split(['\n', '{', '}'])
        .map(|line| text.part(line.trim()))
        .filter(|line| line.contains("artisan") && !line.starts_with('#'))
        .collect();
    Script::parse(&Text::join(&lines, "\n"))
}
