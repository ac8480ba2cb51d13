//! The shape of a live test: one folder is linted and run, remedied, then linted and run again.

use crate::harness;
use crate::host::{Clock, Host};
use crate::support::{Checkout, files, plain};

pub const JOB: &str = "app/Jobs/Work.php";
pub const REDIS: (&str, &str) = ("redis", "'driver' => 'redis', 'queue' => 'default', 'retry_after' => 90");

/// An app with one job, `Work`, which `artisan send ID` dispatches.
pub struct App<'a> {
    pub connections: &'a [(&'a str, &'a str)],
    pub cache: &'a str,
    /// The arguments of each `queue:work`.
    pub workers: &'a [&'a str],
    pub members: &'a [&'a str],
    pub handler: &'a str,
    /// Calls chained to the dispatch.
    pub routing: &'a str,
    pub files: &'a [(&'a str, &'a str)],
}

impl Default for App<'_> {
    fn default() -> Self {
        App {
            connections: &[REDIS],
            cache: "file",
            workers: &[""],
            members: &[],
            handler: "\\App\\Probe::slowAtFirst($this->id);",
            routing: "",
            files: &[],
        }
    }
}

impl App<'_> {
    fn checkout(&self) -> Checkout {
        let App { cache, handler, routing, .. } = self;
        let members = self.members.join("\n    ");
        let job = format!(
            r#"
class Work implements ShouldQueue
{{
    use Dispatchable, InteractsWithQueue, \Illuminate\Bus\Queueable;

    {members}

    public function __construct(public string $id) {{}}

    public function handle() {{ {handler} }}

    public function failed() {{ \App\Probe::note("failed $this->id"); }}
}}
"#
        );
        let send =
            format!("Artisan::command('send {{id}}', function ($id) {{ App\\Jobs\\Work::dispatch($id){routing}; }});");
        let worker = |args| format!("[[workers]]\ncommand = \"php artisan queue:work {args} --sleep=0.05\"\n");
        let workers: String = self.workers.iter().map(worker).collect();
        let env = format!("APP_ENV=production\nCACHE_DRIVER={cache}\n");
        let own = [(JOB, &*job), ("routes/console.php", &send), ("queuelint.toml", &workers), (".env", &env)];
        harness::checkout(self.connections, files(&[&own, self.files].concat()))
    }
}

pub enum Remedy<'a> {
    /// `check --fix`.
    Fix,
    /// The edit that the finding's help asks for with these words.
    Edit { help: &'a str, path: &'a str, from: &'a str, to: &'a str },
}

pub struct Proof<'a> {
    pub app: App<'a>,
    /// The only rule that reports an error or a warning.
    pub rule: &'a str,
    /// The words of the message that the run must bear out.
    pub predicts: &'a str,
    pub remedy: Remedy<'a>,
    pub clock: Clock,
    pub experiment: &'a dyn Fn(&mut Host),
    /// The experiment's whole journal, before and after the remedy.
    pub before: &'a str,
    pub after: &'a str,
}

impl Proof<'_> {
    pub fn holds(&self) {
        let app = self.app.checkout();
        let mut faults = app.findings();
        faults.retain(|finding| finding["severity"] != "advice");
        assert!(faults.iter().all(|finding| finding["rule"] == self.rule), "{faults:#?}");
        let prediction = faults.iter().find(|finding| plain(&finding["message"]).contains(self.predicts));
        let finding = prediction.unwrap_or_else(|| panic!("nothing says {:?} in {faults:#?}", self.predicts));
        self.expect_journal(&app, self.before, "as flagged");

        match self.remedy {
            Remedy::Fix => {
                let ran = app.run(&["check", "--fix"]);
                assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
            }
            Remedy::Edit { help, path, from, to } => {
                assert!(plain(&finding["help"]).contains(help), "{finding:#}");
                app.write(path, app.read(path).replace(from, to));
            }
        }
        assert_eq!(app.faults(), Vec::<String>::new(), "after the remedy");
        self.expect_journal(&app, self.after, "after the remedy");
    }

    fn expect_journal(&self, app: &Checkout, expected: &str, when: &str) {
        let mut host = Host::start(app, self.clock);
        (self.experiment)(&mut host);
        assert_eq!(host.events().join(", "), expected, "{when}; the workers wrote:\n{}", host.worker_log());
    }
}
