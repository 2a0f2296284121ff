//! The jobs that make documents, or parts of them.

mod cell;
mod drawings;
mod pictures;
mod reference;
mod workbook;

use std::error::Error;

pub(crate) fn run(job: &str, input: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    match job {
        "xlsx" => Ok(workbook::make(&serde_json::from_slice::<Vec<workbook::Sheet>>(input)?)?),
        "restyle" => Ok(reference::restyle(input)?),
        "fit-pictures" => Ok(pictures::fit(input)?),
        "strip-svg" => drawings::strip(input)
            .map_err(|_| "it is encrypted, damaged or no Office document".into()),
        _ => Err(format!("there is no job {job:?}").into()),
    }
}
