//! Measurements as a Markdown table.

use std::fmt;

use super::measure::Measurement;

#[derive(Default)]
pub struct Table {
    rows: Vec<(String, Measurement)>,
    /// Sentences printed below the table, such as a ratio or a rate.
    pub notes: Vec<String>,
}

impl Table {
    pub fn row(&mut self, case: impl Into<String>, measurement: Measurement) {
        self.rows.push((case.into(), measurement));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Case | Runs | Median, ms | Fastest, ms | Peak memory, MiB |\n|---|--:|--:|--:|--:|")?;
        for (case, Measurement { runs, median, fastest, peak_kib }) in &self.rows {
            let [median, fastest] = [median, fastest].map(|time| time.as_secs_f64() * 1e3);
            let memory = peak_kib.map_or("needs GNU time".into(), |kib| format!("{:.1}", kib as f64 / 1024.0));
            writeln!(f, "| {case} | {runs} | {median:.1} | {fastest:.1} | {memory} |")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))
    }
}
