//! `stell config`.

use clap::{Args, Subcommand};
use console::{Alignment, measure_text_width, pad_str, style};
use stell_proto::v1::{Setting, ShowSettingsRequest};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::{Place, Settings};
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Origins line up, but one long value does not push them all out of sight.
const MAX_ALIGNED_WIDTH: usize = 56;

/// Look at the settings
#[derive(Debug, Args)]
#[command(arg_required_else_help = true)]
pub(crate) struct Config {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Print the settings that a turn started here would have, and where each comes from
    Show {
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: Settings,
    },
}

impl Client for Config {
    async fn run(self) -> Outcome {
        let Action::Show { place, json, settings } = self.action;
        let request =
            ShowSettingsRequest { caller: Some(place.caller()?), overrides: Some(settings.into()) };
        let shown = connect().await?.supervisor().show_settings(request).await?.into_inner();
        shown.warnings.iter().for_each(|warning| output::warn(warning));
        if json { output::json(&shown.settings) } else { print(&shown.settings) }
    }
}

/// Prints settings as TOML, each with its origin in a comment.
pub(super) fn print(settings: &[Setting]) -> Outcome {
    let assign = |it: &Setting| clean(&format!("{} = {}", it.key, it.value), Shape::Exact);
    let lines: Vec<_> = settings.iter().map(assign).collect();
    let widths = lines.iter().map(|line| measure_text_width(line));
    let width = widths.filter(|&width| width <= MAX_ALIGNED_WIDTH).max().unwrap_or_default();
    lines.iter().zip(settings).try_for_each(|(line, setting)| {
        let origin = style(format!("# {}", clean(&setting.origin, Shape::Exact))).dim();
        output::line(format_args!("{}  {origin}", pad_str(line, width, Alignment::Left, None)))
    })
}
