//! A queued class drawn from a seed, with its parent, its trait and the one place that dispatches it.

use crate::support::{Files, files};
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Job,
    Listener,
    Mailable,
    Notification,
    Broadcast,
}

/// What is fixed for a kind.
pub struct Form {
    /// As `queuelint jobs` spells it.
    pub name: &'static str,
    folder: &'static str,
    extends: &'static str,
    implements: &'static str,
    body: &'static str,
    /// Ways to dispatch. `CLASS`, `ARGS` and `QUEUE` are filled in; `ROUTE` becomes calls that choose a destination.
    sites: &'static [&'static str],
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Job, Kind::Listener, Kind::Mailable, Kind::Notification, Kind::Broadcast];

    pub fn form(self) -> Form {
        match self {
            Kind::Job => Form {
                name: "job",
                folder: "Jobs",
                extends: "",
                implements: "ShouldQueue",
                body: "use Dispatchable, Batchable; public function handle() {}",
                sites: &[
                    "CLASS::dispatch(ARGS)ROUTE;",
                    "CLASS::dispatchIf(true, ARGS)ROUTE;",
                    "dispatch(new CLASS(ARGS))ROUTE;",
                    "dispatch((new CLASS(ARGS))ROUTE);",
                    "$job = new CLASS(ARGS); $jobROUTE; dispatch($job);",
                    "$job = new CLASS(ARGS); $job->timeout = 45; dispatch($job);",
                    "Bus::dispatch((new CLASS(ARGS))ROUTE);",
                    "Bus::batch([new CLASS(ARGS)])ROUTE->dispatch();",
                    "Bus::chain([new CLASS(ARGS)])ROUTE->dispatch();",
                    "Bus::chain([new \\App\\Opener, new CLASS(ARGS)])ROUTE->dispatch();",
                    "Queue::push(new CLASS(ARGS));",
                    "Queue::pushOn(QUEUE, new CLASS(ARGS));",
                    "Queue::connection('bulk')->later(60, new CLASS(ARGS));",
                ],
            },
            Kind::Listener => Form {
                name: "listener",
                folder: "Listeners",
                extends: "",
                implements: "ShouldQueue",
                body: "public function handle($event) {}",
                sites: &[
                    "\\Illuminate\\Support\\Facades\\Event::listen(self::class, CLASS::class); event($this);",
                    "\\Illuminate\\Support\\Facades\\Event::listen(self::class, [CLASS::class, 'handle']); event($this);",
                ],
            },
            Kind::Mailable => Form {
                name: "mailable",
                folder: "Mail",
                extends: "extends Mailable",
                implements: "ShouldQueue",
                body: "public function build() { return $this->html('Hello'); }",
                sites: &[
                    "Mail::to('a@example.test')->send((new CLASS(ARGS))ROUTE);",
                    "Mail::to('a@example.test')->queue((new CLASS(ARGS))ROUTE);",
                    "Mail::to('a@example.test')->later(60, (new CLASS(ARGS))ROUTE);",
                    "Mail::send(new CLASS(ARGS));",
                    "Mail::queue((new CLASS(ARGS))ROUTE);",
                ],
            },
            Kind::Notification => Form {
                name: "notification",
                folder: "Notifications",
                extends: "extends Notification",
                implements: "ShouldQueue",
                body: "public function via($notifiable) { return ['mail']; }",
                sites: &[
                    "Notification::route('mail', 'a@example.test')->notify((new CLASS(ARGS))ROUTE);",
                    "Notification::send([new \\stdClass], (new CLASS(ARGS))ROUTE);",
                ],
            },
            Kind::Broadcast => Form {
                name: "broadcast",
                folder: "Events",
                extends: "",
                implements: "ShouldBroadcast",
                body: "use \\Illuminate\\Foundation\\Events\\Dispatchable; public function broadcastOn() { return []; }",
                sites: &["event((new CLASS(ARGS))ROUTE);", "broadcast(new CLASS(ARGS));", "CLASS::dispatch(ARGS);"],
            },
        }
    }
}

/// Files that the specimens refer to.
pub fn shared_files() -> Files {
    files(&[
        ("config/limits.php", "return ['seconds' => (int) env('LIMIT', 11), 'queue' => 'configured'];"),
        (".env", "APP_ENV=production\nLIMIT=17\n"),
        ("app/Limits.php", "class Limits { const SECONDS = 13; const QUEUE = 'constant'; }"),
        // Runs inline, so that the chain's second link is queued at once.
        (
            "app/Opener.php",
            "class Opener implements ShouldQueue {
                use InteractsWithQueue, \\Illuminate\\Bus\\Queueable;
                public function __construct() { $this->onConnection('sync'); }
                public function handle() {}
            }",
        ),
    ])
}

pub struct Specimen {
    pub kind: Kind,
    /// Of both the class and its site.
    pub name: String,
    pub class: String,
    pub files: Files,
}

const LIMITS: [&str; 4] = ["timeout", "tries", "backoff", "maxExceptions"];
const DESTINATIONS: [(&str, &str); 2] = [("queue", "onQueue"), ("connection", "onConnection")];

#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Parent,
    Trait,
    Class,
}

const LAYERS: [Layer; 3] = [Layer::Parent, Layer::Trait, Layer::Class];

/// A specimen while its members are drawn.
struct Draft {
    rng: Rng,
    kind: Kind,
    /// The layer that uses `Queueable`.
    queueable: Option<Layer>,
    /// If so, a site cannot assign to it.
    hides_timeout: bool,
    /// Both by layer.
    members: [Vec<String>; 3],
    constructors: [Vec<String>; 3],
}

impl Specimen {
    pub fn draw(seed: u64) -> Specimen {
        let mut rng = Rng::with_seed(seed);
        // Jobs have the most ways to be dispatched.
        let kind = if rng.u8(..4) == 0 { Kind::Job } else { rng.choice(Kind::ALL).unwrap() };
        let queueable = match rng.choice([Some(Layer::Class), Some(Layer::Parent), None]).unwrap() {
            // The sender reads the trait's properties.
            None if kind == Kind::Notification => Some(Layer::Parent),
            layer => layer,
        };
        let mut draft = Draft {
            rng,
            kind,
            queueable,
            hides_timeout: false,
            members: Default::default(),
            constructors: Default::default(),
        };
        LIMITS.into_iter().for_each(|name| draft.add_limit(name));
        DESTINATIONS.into_iter().for_each(|(name, setter)| draft.add_destination(name, setter));
        draft.finish(format!("Seed{seed}"))
    }
}

impl Draft {
    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A constant expression for this setting.
    fn constant(&mut self, setting: &str) -> String {
        let number = self.rng.u32(1..80);
        match (setting, self.rng.u8(..10)) {
            ("connection", _) => self.pick(&["'database'", "'bulk'", "'audit'", "null"]).into(),
            (_, 0) => "null".into(),
            ("queue", 1) => "\\App\\Limits::QUEUE".into(),
            ("queue", _) => format!("'queue-{number}'"),
            (_, 1) => "0".into(),
            (_, 2) => format!("{number} * 60"),
            (_, 3) => format!("\\App\\Limits::SECONDS + {number}"),
            ("backoff", 4..=6) => format!("[{number}, {}]", number * 2),
            _ => number.to_string(),
        }
    }

    fn expression(&mut self, setting: &str) -> String {
        match setting {
            "connection" => self.constant(setting),
            _ if !self.one_in(4) => self.constant(setting),
            "queue" => "config('limits.queue')".into(),
            _ => "config('limits.seconds')".into(),
        }
    }

    /// Declares a property in some of these layers. PHP refuses a trait's default beside any other.
    fn add_property(&mut self, name: &str, setting: &str, modifiers: &str, layers: &[Layer]) {
        let chosen: &[Layer] = if self.one_in(4) { &[Layer::Trait] } else { &[Layer::Parent, Layer::Class] };
        for &layer in chosen {
            if layers.contains(&layer) && self.one_in(2) {
                let value = self.constant(setting);
                self.members[layer as usize].push(format!("{modifiers} ${name} = {value};"));
            }
        }
    }

    fn add_method(&mut self, name: &str, value: impl Fn(&mut Draft) -> String) {
        let visibility = if self.one_in(10) { "protected" } else { "public" };
        for layer in LAYERS {
            if self.one_in(7) {
                let value = value(self);
                self.members[layer as usize].push(format!("{visibility} function {name}() {{ return {value}; }}"));
            }
        }
    }

    fn add_to_constructors(&mut self, statement: impl Fn(&mut Draft) -> String) {
        for layer in [Layer::Parent, Layer::Class] {
            if self.one_in(6) {
                let statement = statement(self);
                self.constructors[layer as usize].push(statement);
            }
        }
    }

    fn add_limit(&mut self, name: &str) {
        let modifiers = if self.one_in(5) { self.pick(&["protected", "private", "public static"]) } else { "public" };
        self.hides_timeout |= name == "timeout" && modifiers != "public";
        self.add_property(name, name, modifiers, &LAYERS);
        self.add_method(name, |draft| draft.expression(name));
        if modifiers != "public static" {
            self.add_to_constructors(|draft| {
                format!("$this->{name} = {};", if draft.one_in(3) { "$number".into() } else { draft.expression(name) })
            });
        }
    }

    fn add_destination(&mut self, name: &str, setter: &str) {
        // `Queueable` declares these properties, in public and with no default, so only a subclass can give one.
        let (modifiers, layers): (_, &[Layer]) = match self.queueable {
            Some(Layer::Parent) => ("public", &[Layer::Class]),
            Some(_) => ("public", &[]),
            None => (self.pick(&["public", "public", "protected"]), &LAYERS),
        };
        self.add_property(name, name, modifiers, layers);
        let has_setter = self.queueable == Some(Layer::Parent);
        self.add_to_constructors(|draft| match draft.expression(name) {
            value if has_setter => format!("$this->{setter}({value});"),
            value => format!("$this->{name} = {value};"),
        });
        // Each kind reads at most one of these methods, and must not be taken to read another's.
        if name == "connection" {
            self.add_method("viaConnection", |draft| draft.expression(name));
            self.add_method("viaConnections", |draft| format!("['mail' => {}]", draft.expression(name)));
        } else {
            self.add_method("viaQueue", |draft| draft.expression(name));
            self.add_method("broadcastQueue", |draft| draft.expression(name));
            self.add_method("viaQueues", |draft| {
                format!("['{}' => {}]", draft.pick(&["mail", "mail", "slack"]), draft.expression(name))
            });
            if self.kind == Kind::Broadcast && self.one_in(2) {
                self.add_property("broadcastQueue", name, "public", &LAYERS);
            }
        }
    }

    fn site(&mut self, class: &str) -> String {
        let (is_queueable, form) = (self.queueable.is_some(), self.kind.form());
        let is_possible = |site: &&str| {
            (is_queueable || !site.contains("chain")) && (!self.hides_timeout || !site.contains("->timeout"))
        };
        let sites: Vec<&str> = form.sites.iter().copied().filter(is_possible).collect();
        let site = self.pick(&sites);
        let mut route = String::new();
        for (name, setter) in DESTINATIONS {
            if (is_queueable || site.contains("batch")) && self.one_in(3) {
                // A batch accepts only strings.
                let value = self.expression(name).replace("null", "'bulk'");
                route += &format!("->{setter}({value})");
            }
        }
        site.replace("QUEUE", &self.expression("queue"))
            .replace("ROUTE", &route)
            .replace("CLASS", &format!("\\{class}"))
            .replace("ARGS", &self.rng.u32(100..200).to_string())
            .replace("Notification::", "\\Illuminate\\Support\\Facades\\Notification::")
    }

    fn body(&mut self, layer: Layer) -> String {
        let mut lines = std::mem::take(&mut self.members[layer as usize]);
        if self.queueable == Some(layer) {
            lines.insert(0, "use \\Illuminate\\Bus\\Queueable;".into());
        }
        let mut statements = std::mem::take(&mut self.constructors[layer as usize]);
        if layer == Layer::Class && !statements.is_empty() && !self.one_in(3) {
            statements.insert(self.rng.usize(..=statements.len()), "parent::__construct($number + 1);".into());
        }
        if layer == Layer::Parent || !statements.is_empty() {
            lines.push(format!("public function __construct($number = 7) {{ {} }}", statements.join(" ")));
        }
        lines.iter().map(|line| format!("    {line}\n")).collect()
    }

    fn finish(mut self, name: String) -> Specimen {
        let Form { folder, extends, implements, body, .. } = self.kind.form();
        let class = format!("App\\{folder}\\{name}");
        let implements = format!("implements {implements}");
        let (on_parent, on_class) = if self.one_in(2) { (&*implements, "") } else { ("", &*implements) };
        let [of_parent, of_trait, of_class] = LAYERS.map(|layer| self.body(layer));
        let site = self.site(&class);
        let files = files(&[
            (
                &format!("app/{folder}/{name}Parent.php"),
                &format!("\nabstract class {name}Parent {extends} {on_parent} {{\n{of_parent}}}\n"),
            ),
            (&format!("app/{folder}/{name}Trait.php"), &format!("\ntrait {name}Trait {{\n{of_trait}}}\n")),
            (
                &format!("app/{folder}/{name}.php"),
                &format!(
                    "\nclass {name} extends {name}Parent {on_class} {{\n    use {name}Trait;\n{of_class}    {body}\n}}\n"
                ),
            ),
            (&format!("app/Sites/{name}.php"), &format!("\nclass {name} {{ public function send() {{ {site} }} }}\n")),
        ]);
        Specimen { kind: self.kind, name, class, files }
    }
}
