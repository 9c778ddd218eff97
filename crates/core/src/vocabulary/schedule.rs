//! Times the phases of a build, and gives each its expected share of the progress.

use std::time::Instant;

use super::plan::{Plan, Words};
use super::settings::Cut;
use super::stats::Seconds;
use crate::cluster::Method;
use crate::control::{Cancelled, Control, Phase};

const PHASES: usize = Phase::Indexing as usize + 1;

pub struct Schedule<'a> {
    control: &'a Control,
    /// The progress at which each phase starts, and then 1.
    starts: [f64; PHASES + 1],
    seconds: [f64; PHASES],
    current: (Phase, Instant),
}

impl<'a> Schedule<'a> {
    /// For a build whose first phase has `started`, and that looks up `surveyed` rows at its end.
    pub fn new(plan: &Plan, surveyed: usize, control: &'a Control, started: Instant) -> Self {
        let costs = expected_costs(plan, surveyed as f64);
        let total: f64 = costs.iter().sum();
        let starts = std::array::from_fn(|phase| costs[..phase].iter().sum::<f64>() / total);
        Self { control, starts, seconds: [0.0; PHASES], current: (Phase::Preparing, started) }
    }

    /// Ends the current phase, and returns the handle for the progress of the next.
    pub fn begin(&mut self, phase: Phase) -> Result<Control, Cancelled> {
        let (ended, since) = std::mem::replace(&mut self.current, (phase, Instant::now()));
        self.seconds[ended as usize] += since.elapsed().as_secs_f64();
        self.control.enter(phase);
        let control =
            self.control.part(self.starts[phase as usize]..self.starts[phase as usize + 1]);
        control.report(0.0).map(|()| control)
    }

    pub fn finish(mut self) -> Result<Seconds, Cancelled> {
        self.begin(Phase::Indexing)?;
        self.control.report(1.0)?;
        let [preparing, clustering, cutting, refining, indexing] = self.seconds;
        Ok(Seconds { preparing, clustering, cutting, refining, indexing })
    }
}

/// The cost of each phase, in pairs of rows filtered. Only the ratios matter; they were measured on SIFT.
fn expected_costs(plan: &Plan, surveyed: f64) -> [f64; PHASES] {
    let rows = plan.training_rows() as f64;
    let words = plan.word_count().map_or(rows / 4.0, |words| words as f64);
    let lookup = 0.6 * words + 3_500.0;
    let clustering = match plan.method {
        _ if plan.reuses_tree => 0.0,
        Method::Rounds => rows * (0.8 * rows + 70_000.0),
        Method::Partitioned => rows * 3_000.0,
        Method::Chain { .. } => rows * rows * 150.0,
    };
    let refining = match (plan.words, plan.method) {
        // Passes end early, and the sooner the fewer rows a word has.
        (Words::Count { cut: Cut::Balanced, .. }, _) => {
            rows * 1_500.0 * (rows / words / 15.0).min(plan.passes as f64)
        }
        (_, Method::Partitioned) => rows * 1_500.0 * plan.passes as f64,
        _ => rows * lookup * plan.passes as f64,
    };
    [rows * 20.0, clustering, rows * 350.0, refining, surveyed * lookup + words * 8_000.0]
}
