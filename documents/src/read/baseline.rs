//! Tells a superscript or subscript that a DOCX file gives only as a shift from the baseline, as
//! LibreOffice's often do. The library ignores the shift, and would make 102 of 10².

/// In half points. Programs nudge ordinary text by less.
const CLEAR_SHIFT: u32 = 4;

/// Follows the runs of one paragraph.
#[derive(Default)]
pub(super) struct Baseline {
    run: Run,
    /// The last run that stood on the line.
    level: Option<Run>,
}

#[derive(Default)]
struct Run {
    shift: i32,
    size: Option<u32>,
    is_marked: bool,
}

impl Baseline {
    /// Takes a property of the run.
    pub(super) fn note(&mut self, name: &str, value: &str) {
        match name {
            "w:position" => self.run.shift = value.parse().unwrap_or(0),
            "w:sz" => self.run.size = self.run.size.or(value.parse().ok()),
            "w:vertAlign" => self.run.is_marked = value != "baseline",
            _ => {}
        }
    }

    /// The property that the run lacks, if any.
    pub(super) fn missing_mark(&self) -> &'static str {
        let Run { shift, size, is_marked } = self.run;
        let Some(level) = self.level.as_ref().filter(|_| !is_marked) else { return "" };
        let least_shift = match (size, level.size) {
            (Some(own), Some(level)) if own < level => 1,
            // A size that is left to the style is likely to be the larger.
            (Some(_), None) => 2,
            _ => CLEAR_SHIFT,
        };
        match shift {
            _ if shift.unsigned_abs() < least_shift => "",
            0.. => r#"<w:vertAlign w:val="superscript"/>"#,
            ..0 => r#"<w:vertAlign w:val="subscript"/>"#,
        }
    }

    pub(super) fn end_run(&mut self) {
        let run = std::mem::take(&mut self.run);
        if run.shift == 0 {
            self.level = Some(run);
        }
    }
}
