//! What a JSON value means in a cell. Nothing is guessed: a string is text, whatever it looks like.

use rust_xlsxwriter::ExcelDateTime;
use serde_json::Value;

const TEXT_UNITS: usize = 32_767;
const FORMULA_UNITS: usize = 8_192;
/// Excel keeps 15 digits of a number.
const EXACT_BELOW: f64 = 1e15;
const KINDS: &str =
    r#"give text, a number, true, false, null, {"formula": "=A1+A2"} or {"date": "2031-01-31"}"#;

pub(super) enum Cell {
    Empty,
    Text(String),
    Number(f64),
    Truth(bool),
    Formula(String),
    Date { moment: ExcelDateTime, format: &'static str },
}

impl Cell {
    pub(super) fn of(value: &Value) -> Result<Self, String> {
        match value {
            Value::Null => Ok(Self::Empty),
            Value::Bool(truth) => Ok(Self::Truth(*truth)),
            Value::String(text) => Self::text(text),
            Value::Number(number) => Ok(match number.as_f64() {
                Some(value) if number.is_f64() || value.abs() < EXACT_BELOW => Self::Number(value),
                // An integer that long is an identifier, and must keep its last digits.
                _ => Self::Text(number.to_string()),
            }),
            other => {
                let field = |name: &str| other[name].as_str().filter(|text| !text.is_empty());
                match (field("formula"), field("date")) {
                    (Some(formula), None) => Self::formula(formula),
                    (None, Some(date)) => Self::date(date).ok_or_else(|| {
                        format!(
                            "{date:?} is no date from 1900 on, like 2031-01-31 or \
                             2031-01-31T09:30, without a time zone"
                        )
                    }),
                    _ => Err(KINDS.to_owned()),
                }
            }
        }
    }

    pub(super) fn text(text: &str) -> Result<Self, String> {
        match within(text, TEXT_UNITS)? {
            "" => Ok(Self::Empty),
            text => Ok(Self::Text(text.replace("\r\n", "\n"))),
        }
    }

    /// Excel calls a whole file damaged for one formula that it cannot parse. These are the usual slips.
    fn formula(formula: &str) -> Result<Self, String> {
        let mut awaited = Vec::new();
        for letter in within(formula, FORMULA_UNITS)?.chars() {
            match (awaited.last(), letter) {
                (Some(&end), _) if end == letter => _ = awaited.pop(),
                (Some('"' | '\''), _) | (Some('}'), ';') => {}
                (_, '"' | '\'') => awaited.push(letter),
                (_, '(') => awaited.push(')'),
                (_, '{') => awaited.push('}'),
                (_, ')' | '}') => return Err(format!("its formula has a {letter} too many")),
                (_, ';') => {
                    return Err("a formula's arguments are parted by , and not ;".to_owned());
                }
                _ => {}
            }
        }
        match awaited.pop() {
            Some(end) => Err(format!("its formula lacks a closing {end}")),
            None => Ok(Self::Formula(formula.to_owned())),
        }
    }

    /// The library's own parser takes any word for a zero.
    fn date(text: &str) -> Option<Self> {
        let text = text.strip_suffix('Z').unwrap_or(text);
        let (day, time) = text.split_once(['T', ' ']).unwrap_or((text, "0:0"));
        let numbers = |text: &str, between: char| -> Option<Vec<u16>> {
            text.split(between).map(|number| number.parse().ok()).collect()
        };
        let [year, month, day] = numbers(day, '-')?[..] else { return None };
        let (hour, minute, second, format) = match numbers(time, ':')?[..] {
            [0, 0] => (0, 0, 0, "yyyy-mm-dd"),
            [hour @ 0..24, minute] => (hour, minute, 0, "yyyy-mm-dd hh:mm"),
            [hour @ 0..24, minute, second] => (hour, minute, second, "yyyy-mm-dd hh:mm:ss"),
            _ => return None,
        };
        let moment = ExcelDateTime::from_ymd(year, month.try_into().ok()?, day.try_into().ok()?);
        let moment = moment.ok()?.and_hms(hour, minute.try_into().ok()?, second).ok()?;
        Some(Self::Date { moment, format })
    }

    /// Roughly how many digits' room it needs. `format` is its column's.
    pub(super) fn width(&self, format: &str) -> usize {
        match self {
            Self::Empty => 0,
            Self::Text(text) => text.lines().map(width_of).max().unwrap_or(0),
            Self::Number(number) if format.is_empty() => number.to_string().len().min(16),
            Self::Number(number) => {
                // A sign and separators, and what the format adds after the whole number.
                let added = format.split(';').next().unwrap_or_default().replace("#,##", "");
                format!("{number:.0}").len() * 4 / 3 + width_of(&added).min(12)
            }
            Self::Truth(_) => 5,
            // Its result is unknown, and may take the format of the cells that it refers to.
            Self::Formula(_) => "-99,999,999,999.00".len(),
            Self::Date { format: own, .. } => own.len().max(2 * width_of(format)),
        }
    }

    /// Roughly how many lines it takes in a column of this width.
    pub(super) fn lines(&self, width: usize) -> usize {
        let Self::Text(text) = self else { return 1 };
        text.split('\n').map(|line| width_of(line).div_ceil(width).max(1)).sum()
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Formula(_) | Self::Date { .. })
    }
}

/// Ideographs and emoji take two places, and capitals more than one.
fn width_of(text: &str) -> usize {
    let quarters = |letter: char| match letter {
        '\u{1100}'.. => 8,
        'A'..='Z' => 5,
        _ => 4,
    };
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}

fn within(text: &str, most: usize) -> Result<&str, String> {
    match text.encode_utf16().count() {
        length if length > most => Err(format!("it has {length} characters; Excel takes {most}")),
        _ => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_text_and_a_long_integer_keeps_its_digits() {
        for text in ["=1+1", "007", "1/2", "TRUE", "2031-01-31"] {
            assert!(matches!(Cell::of(&json!(text)), Ok(Cell::Text(kept)) if kept == text));
        }
        let long = Cell::of(&json!(1_234_567_890_123_456_789_u64));
        assert!(matches!(long, Ok(Cell::Text(digits)) if digits == "1234567890123456789"));
        assert!(matches!(Cell::of(&json!(1e20)), Ok(Cell::Number(_))));
        assert!(matches!(Cell::of(&json!({"formula": "=1+1"})), Ok(Cell::Formula(_))));
    }

    #[test]
    fn a_formula_that_excel_could_not_parse_is_refused() {
        for formula in [r#"=IF(A1="a"";(",'It''s (1'!B2,0)"#, "=SUM({1,2;3,4})"] {
            assert!(Cell::formula(formula).is_ok(), "{formula}");
        }
        for (formula, told) in [
            ("=SUM(B2", "a closing )"),
            ("=A1)", "a ) too many"),
            ("=\"a", "a closing \""),
            ("=MAX(1;2)", "not ;"),
        ] {
            assert!(Cell::formula(formula).is_err_and(|it| it.ends_with(told)), "{formula}");
        }
    }

    #[test]
    fn a_formula_has_room_for_billions() {
        assert!(Cell::formula("=A1").unwrap().width("") >= "-1,234,567,500.00".len());
    }

    #[test]
    fn only_a_real_date_is_taken() {
        for date in ["2032-02-29", "2031-01-31T09:30", "2031-01-31 23:59:59Z"] {
            assert!(Cell::date(date).is_some(), "{date}");
        }
        for date in ["2031-02-29", "1899-12-30", "31/01/2031", "2031-01-31T09:30+02:00", "soon"] {
            assert!(Cell::date(date).is_none(), "{date}");
        }
    }
}
