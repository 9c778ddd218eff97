//! Holding the service still at a fault point.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio_util::sync::CancellationToken;
use visword::service::{FaultPoint, Faults};

use super::eventually;

#[derive(Clone)]
pub struct Gate {
    point: FaultPoint,
    arrivals: Arc<AtomicUsize>,
    opened: CancellationToken,
}

impl Gate {
    pub fn at(point: FaultPoint) -> Self {
        Self { point, arrivals: Arc::default(), opened: CancellationToken::new() }
    }

    pub fn faults(&self) -> Faults {
        let gate = self.clone();
        Faults::new(move |point| {
            let gate = gate.clone();
            async move {
                if point == gate.point {
                    gate.arrivals.fetch_add(1, Ordering::SeqCst);
                    gate.opened.cancelled().await;
                }
                Ok(())
            }
        })
    }

    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }

    #[track_caller]
    pub fn await_arrivals(&self, count: usize) {
        eventually(|| self.arrivals() >= count);
    }

    pub fn open(&self) {
        self.opened.cancel();
    }
}
