//! `ExtensionService`.

use stell_extensions::hooks::Hook;
use stell_extensions::{Origin, Privilege, Severity, Skipped};
use stell_proto::v1::extension_service_server::{ExtensionService, ExtensionServiceServer};
use stell_proto::v1::{
    Extension, ExtensionState, ListExtensionsRequest, ListExtensionsResponse, SkipSeverity,
    SkippedFile,
};
use tonic::Request;
use tonic::service::RoutesBuilder;

use super::{Api, Reply, required};
use crate::paths::text;
use crate::setup::Setup;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(ExtensionServiceServer::new(api));
}

impl ExtensionService for Api {
    async fn list_extensions(
        &self,
        request: Request<ListExtensionsRequest>,
    ) -> Reply<ListExtensionsResponse> {
        let (library, withheld) =
            Setup::survey(&self.0.home, required(request.into_inner().caller)?)?;
        let skills = library.skills().map(|skill| {
            let note = match (skill.is_model_invocable, skill.is_user_invocable) {
                (true, true) => "",
                (true, false) => "only the model can load it",
                (false, true) => "only the user can call it",
                (false, false) => "neither the model nor the user can call it",
            };
            let listed = listed(&skill.name, &skill.description, &skill.origin, &withheld);
            Extension {
                note: if listed.note.is_empty() { note.into() } else { listed.note },
                ..listed
            }
        });
        let agents = library.agents();
        let agents = agents.map(|it| listed(&it.name, &it.description, &it.origin, &withheld));
        Ok(ListExtensionsResponse {
            skills: skills.collect(),
            agents: agents.collect(),
            hooks: library.hooks().iter().map(|it| hook(it, &withheld)).collect(),
            skipped: library.skipped().iter().map(skipped).collect(),
        }
        .into())
    }
}

fn listed(name: &str, description: &str, origin: &Origin, withheld: &[Privilege]) -> Extension {
    let lacking = withheld.iter().filter(|it| it.file == origin.path);
    let mut lacking: Vec<_> = lacking.filter_map(|it| it.key.rsplit('.').next()).collect();
    lacking.dedup();
    let (state, note) = match lacking.join("`, `") {
        fields if fields.is_empty() => (ExtensionState::Active, fields),
        fields => (ExtensionState::NeedsTrust, format!("`{fields}` counts after `stell trust`")),
    };
    Extension {
        name: name.to_owned(),
        description: description.to_owned(),
        origin: origin.level.to_string(),
        file: text(&origin.path),
        state: state.into(),
        note,
    }
}

fn hook(hook: &Hook, withheld: &[Privilege]) -> Extension {
    let name = match hook.matcher() {
        "" => hook.event.to_string(),
        matcher => format!("{}({matcher})", hook.event),
    };
    let active = listed(&name, &hook.command, &hook.origin, &[]);
    if !withheld.contains(&hook.into()) {
        return active;
    }
    let (state, note) = (ExtensionState::NeedsTrust.into(), "it runs after `stell trust`".into());
    Extension { state, note, ..active }
}

fn skipped(Skipped { origin, reason, severity }: &Skipped) -> SkippedFile {
    let severity = match severity {
        Severity::Note => SkipSeverity::Note,
        Severity::Warning => SkipSeverity::Warning,
        Severity::Error => SkipSeverity::Error,
    };
    SkippedFile {
        origin: origin.level.to_string(),
        file: text(&origin.path),
        reason: reason.clone(),
        severity: severity.into(),
    }
}
