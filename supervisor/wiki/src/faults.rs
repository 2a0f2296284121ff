//! Citations and links that lead nowhere, and diagrams that would not be drawn.

use stell_proto::v1::WikiFault;

use crate::document::{Block, Fence};
use crate::link::{self, Lines, Spot, Target};
use crate::settings::INDEX;
use crate::wiki::{Page, Wiki};

/// How the first words of Mermaid's diagrams begin.
const DIAGRAMS: &str = "flowchart graph sequenceDiagram classDiagram stateDiagram erDiagram journey \
    gantt pie quadrantChart requirementDiagram gitGraph C4 mindmap timeline zenuml sankey xychart \
    block packet kanban architecture radar treemap";
/// How a diagram begins that no other code could be taken for.
const UNMISTAKABLE: [&str; 6] =
    ["graph TD", "graph LR", "flowchart TD", "flowchart LR", "sequenceDiagram", "stateDiagram"];
const UNDRAWN: [&str; 5] = ["dot", "graphviz", "plantuml", "puml", "d2"];

impl Wiki<'_> {
    pub(crate) fn faults(&self, page: &Page<'_>) -> Vec<WikiFault> {
        let mut faults = Vec::new();
        for block in page.blocks() {
            let fault =
                |(line, message)| WikiFault { line, message, manual: page.is_manual(block) };
            faults.extend(self.faults_in(&page.path, block).into_iter().map(fault));
        }
        faults
    }

    /// Those of a block of the page at `path`, each with its line.
    pub(crate) fn faults_in(&self, path: &str, block: &Block) -> Vec<(u32, String)> {
        let links = block.links.iter().map(|(line, link)| (*line, self.fault_of_link(path, link)));
        // Others may be examples, or files of another project.
        let is_ours = |spot: &Spot| {
            spot.path
                .split_once('/')
                .is_some_and(|(top, _)| !top.is_empty() && self.files.exists(top))
        };
        let mentions = block.mentions.iter().filter(|(_, spot)| is_ours(spot));
        let mentions = mentions.map(|(line, spot)| (*line, self.fault_at(spot)));
        let fences = block.fences.iter().map(|fence| (fence.line, fault_of_fence(fence)));
        let all = links.chain(mentions).chain(fences);
        all.filter_map(|(line, fault)| Some((line, fault?))).collect()
    }

    fn fault_of_link(&self, from: &str, link: &str) -> Option<String> {
        let fault = match Target::of(link, from) {
            Target::Web => None,
            Target::Outside => Some(format!("{link} leads out of the project")),
            Target::Project(spot) => self.fault_at(&spot),
        }?;
        // The usual mistake is to start at the wrong folder.
        let bare = link.trim_start_matches("../").trim_start_matches('/');
        let is_sound =
            |spot: &Spot| self.files.is_file(&spot.path) && self.fault_at(spot).is_none();
        Some(match Target::of(bare, "").spot().filter(is_sound) {
            Some(_) => format!("{fault} (from here, write {}{bare})", link::way_up(from)),
            None => fault,
        })
    }

    pub(crate) fn fault_at(&self, spot: &Spot) -> Option<String> {
        let Spot { path, fragment } = &self.files.respell(spot.clone());
        let page = self.folder.name_of(path).map(|name| self.page(name));
        if !self.files.exists(path) {
            let is_to_come = |it: Page<'_>| it.name == INDEX || it.is_unwritten();
            return (!page.is_some_and(is_to_come)).then(|| format!("there is no {path}"));
        }
        match (spot.lines(), page.and_then(|page| page.document)) {
            _ if fragment.is_empty() => None,
            (Some(lines), _) => self.fault_of_lines(path, lines),
            (None, Some(document)) => (!document.has_anchor(fragment))
                .then(|| format!("{path} has no heading #{fragment}")),
            (None, None) if path.ends_with(".md") || !self.files.is_file(path) => None,
            (None, None) => Some(format!("#{fragment} names no lines of {path}, as #L3-L9 would")),
        }
    }

    fn fault_of_lines(&self, path: &str, lines @ Lines { first, last }: Lines) -> Option<String> {
        if !self.files.is_file(path) {
            return Some(format!("{path} is a folder, and has no {lines}"));
        } else if first == 0 || first > last {
            return Some(format!("{lines} of {path} is no range of lines"));
        }
        let count = self.files.line_count(path).filter(|count| *count < last as usize)?;
        Some(format!("{path} ends at line {count}, and has no {lines}"))
    }
}

fn fault_of_fence(Fence { language, code, is_closed, .. }: &Fence) -> Option<String> {
    let body = code.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let mut lines = body.map_or(code.as_str(), |(_settings, body)| body).lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with("%%")).unwrap_or_default();
    let fault = match language.as_str() {
        _ if !is_closed => "this fence is never closed",
        "mermaid" if DIAGRAMS.split(' ').any(|kind| first.starts_with(kind)) => return None,
        "mermaid" => "this diagram does not begin with its kind, such as `flowchart TD`",
        "" if UNMISTAKABLE.iter().any(|start| first.starts_with(start)) => {
            "this diagram is drawn only if its fence says `mermaid`"
        }
        other if UNDRAWN.contains(&other) => "only Mermaid diagrams are drawn",
        _ => return None,
    };
    Some(fault.to_owned())
}
