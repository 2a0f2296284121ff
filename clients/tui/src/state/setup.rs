//! The model, the mode and trust: what the settings say, and the first run, which fills them in.

use stell_proto::Problem;
use stell_proto::v1::{
    Health, ListModelsResponse, Mode, Model, ReviewTrustResponse, ShowSettingsResponse,
    TestModelResponse,
};

use super::App;
use super::conversation::Entry;
use super::exchange::Job;
use super::menu::{Action, Kind, Menu, Row};
use crate::{units, words};

/// Well-known providers that need a key.
const HOSTED: [&str; 6] = ["anthropic", "openai", "gemini", "openrouter", "deepseek", "dashscope"];

/// In the order in which a key cycles through them, which leaves out the last.
const MODES: [Mode; 5] = [Mode::Auto, Mode::Plan, Mode::Ask, Mode::AcceptEdits, Mode::Bypass];

/// What the settings say.
#[derive(Debug, Default)]
pub(crate) struct Setup {
    pub(super) model: String,
    pub(super) mode: Mode,
    pub(crate) sandbox: String,
    pub(super) is_surveyed: bool,
    /// It is put to the user once no other menu is open.
    untrusted: Option<ReviewTrustResponse>,
}

impl App {
    pub(super) fn surveyed(&mut self, shown: ShowSettingsResponse, review: ReviewTrustResponse) {
        let value = |key: &str| {
            let setting = shown.settings.iter().find(|setting| setting.key == key);
            let value = setting.and_then(|it| it.value.parse::<toml::Value>().ok());
            value.as_ref().and_then(toml::Value::as_str).unwrap_or_default().to_owned()
        };
        self.setup = Setup {
            model: value("model"),
            mode: mode_named(&value("mode")).unwrap_or_default(),
            sandbox: value("sandbox.level"),
            is_surveyed: true,
            untrusted: Some(review).filter(|it| !it.trusted && !it.settings.is_empty()),
        };
        self.start(Job::ListCommands);
        if self.model().is_empty() {
            self.choose_model();
        }
    }

    /// A token that may not read the settings may still watch, and perhaps answer.
    pub(super) fn go_on_without_settings(&mut self, refusal: &Problem) {
        self.setup.is_surveyed = true;
        let limit = format!("You can follow sessions, and start none: {}.", refusal.message);
        self.note(Entry::warning(limit));
    }

    pub(super) fn offer_trust(&mut self) {
        let Some(review) = self.setup.untrusted.take_if(|_| self.menu.is_none()) else { return };
        let project = self.shown_path(&review.workspace);
        let lines = review.settings.iter().map(|it| format!("{} = {}", it.key, it.value));
        let heading = format!("These settings of {project} count only with your trust:");
        self.note(Entry::Listing(heading, lines.collect()));
        // The harmless row is first, where an Enter that was meant for the composer lands.
        let rows = vec![
            Row::new("Not now", "go on without them", Action::Close),
            Row::new(
                "Trust them",
                "for as long as they stay unchanged",
                Action::Trust(review.digest),
            ),
        ];
        self.menu = Some(Menu::choice("Trust this project's settings?", rows));
    }

    /// Messages wait until the settings have been read again.
    pub(super) fn trust(&mut self, digest: String) {
        self.setup.is_surveyed = false;
        self.start(Job::Trust(digest));
    }

    pub(super) fn choose_model(&mut self) {
        let is_first = self.model().is_empty();
        let title = if is_first { "Welcome. Choose a model to begin" } else { "Choose a model" };
        let waiting = Some("Looking for keys and local servers".into());
        self.menu = Some(Menu { waiting, ..Menu::new(Kind::Models, title) });
        self.start(Job::ListModels);
    }

    pub(super) fn list_models(&mut self, listed: ListModelsResponse) {
        let current = self.model().to_owned();
        let Some(menu) = self.menu.as_mut().filter(|menu| menu.kind == Kind::Models) else {
            return;
        };
        let row = |model: &Model| {
            let window = model.context_window.map(|it| units::rounded(it.into()) + " tokens");
            let prices = model.prices.map(|it| format!("{} in, {} out", it.input, it.output));
            let mark = (model.name == current).then(|| "in use".to_owned());
            let detail = Vec::from_iter([window, prices, mark].into_iter().flatten());
            Row::new(&model.name, detail.join(" · "), Action::Model(model.name.clone()))
        };
        let lacking =
            HOSTED.into_iter().filter(|&it| listed.models.iter().all(|m| m.provider != it));
        let keys = lacking
            .map(|it| Row::new(format!("Enter a key for {it}"), "", Action::AskKey(it.into())));
        menu.rows = listed.models.iter().map(row).chain(keys).collect();
        menu.body = listed.failures.into_iter().map(|failure| failure.message).collect();
        if listed.models.is_empty() {
            menu.body.push("No key in the environment and no local server gave a model.".into());
        }
        menu.waiting = None;
    }

    pub(super) fn ask_key(&mut self, provider: String) {
        let title = format!("The key for {provider}");
        let body = vec!["It is kept in a file that only you can read, and no agent.".to_owned()];
        self.menu = Some(Menu { body, ..Menu::new(Kind::Key(provider), title) });
    }

    /// The first model is tried, and saved. A later one holds until stell is left.
    pub(super) fn set_model(&mut self, model: String) {
        if self.model().is_empty() {
            let waiting = Some("Sending it three small requests".into());
            self.menu = Some(Menu { waiting, ..Menu::choice(format!("Trying {model}"), vec![]) });
            return self.start(Job::Probe(model));
        }
        self.note(Entry::quiet(format!("The next turn uses {model}.")));
        self.flags.model.clear();
        (self.picks.model, self.overrides.model) = (model.clone(), model);
    }

    pub(super) fn probed(&mut self, test: TestModelResponse) {
        let Some(broken) = test.findings.iter().find(|it| it.health() == Health::Broken) else {
            return self.save_model(test.model);
        };
        let problem = Problem::failed(format!("{}: {}", broken.name, broken.detail));
        self.note(Entry::failure(&Problem { hint: test.advice.first().cloned(), ..problem }));
        let rows = vec![
            Row::new("Choose another", "", Action::ChooseModel),
            Row::new("Use it all the same", "", Action::SaveModel(test.model.clone())),
        ];
        self.menu = Some(Menu::choice(format!("{} did not pass the test", test.model), rows));
    }

    pub(super) fn save_model(&mut self, model: String) {
        let waiting = Some("Saving it".into());
        self.menu = Some(Menu { waiting, ..Menu::choice(&model, vec![]) });
        self.start(Job::SaveModel(model));
    }

    pub(super) fn model_saved(&mut self, model: String, file: &str) {
        let file = self.shown_path(file);
        self.note(Entry::quiet(format!("Saved {model} as your model, in {file}.")));
        (self.setup.model, self.menu) = (model, None);
    }

    pub(super) fn choose_mode(&mut self, name: &str) {
        if let Some(mode) = mode_named(name) {
            return self.set_mode(mode);
        }
        let rows = MODES.map(|it| Row::new(words::mode(it), words::meaning(it), Action::Mode(it)));
        let selected = MODES.iter().position(|mode| *mode == self.mode()).unwrap_or_default();
        let body = Vec::from_iter((!name.is_empty()).then(|| format!("There is no mode {name}.")));
        self.menu = Some(Menu { selected, body, ..Menu::choice("Choose a mode", rows.into()) });
    }

    pub(super) fn cycle_mode(&mut self) {
        let cycle = MODES[..MODES.len() - 1].iter().copied();
        let next = cycle.skip_while(|mode| *mode != self.mode()).nth(1);
        self.set_mode(next.unwrap_or(MODES[0]));
    }

    pub(super) fn pick_mode(&mut self, mode: Mode) {
        self.flags.set_mode(Mode::Unspecified);
        self.picks.set_mode(mode);
        self.overrides.set_mode(mode);
    }

    pub(super) fn set_mode(&mut self, mode: Mode) {
        self.pick_mode(mode);
        if let Some(session) = self.link.session().filter(|_| self.tree.is_active()) {
            self.start(Job::SetMode(session.to_owned(), mode));
        }
    }
}

fn mode_named(name: &str) -> Option<Mode> {
    MODES.into_iter().find(|&mode| words::mode(mode) == name)
}
