//! What a node counts, in Prometheus' text format.

use std::time::Duration;

use metrics::{
    Counter, counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram,
    with_local_recorder,
};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};

/// From a cached lookup to a long build, in seconds.
const BUCKETS: [f64; 17] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0,
    120.0, 600.0, 3600.0,
];

const REQUESTS: &str = "visword_http_requests_total";
const REQUEST_SECONDS: &str = "visword_http_request_duration_seconds";
const JOB_SECONDS: &str = "visword_job_duration_seconds";
const CACHE_HITS: &str = "visword_cache_hits_total";
const CACHE_LOADS: &str = "visword_cache_loads_total";
const NAME_LOOKUPS: &str = "visword_cache_name_queries_total";

/// Each service has its own recorder, so that several can share a process.
pub struct Metrics {
    recorder: PrometheusRecorder,
    cache_hits: Counter,
    cache_loads: Counter,
    name_lookups: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let builder = PrometheusBuilder::new().set_buckets(&BUCKETS).expect("there are buckets");
        let recorder = builder.build_recorder();
        let [cache_hits, cache_loads, name_lookups] = with_local_recorder(&recorder, || {
            describe_counter!(REQUESTS, "Requests answered");
            describe_histogram!(REQUEST_SECONDS, "Time from a request's headers to its answer's");
            describe_histogram!(JOB_SECONDS, "Time that this node spent on each job");
            describe_counter!(CACHE_HITS, "Requests that found their vocabulary loaded");
            describe_counter!(CACHE_LOADS, "Vocabularies read from the file store");
            describe_counter!(NAME_LOOKUPS, "Ids and aliases that the database had to resolve");
            [CACHE_HITS, CACHE_LOADS, NAME_LOOKUPS].map(|name| counter!(name))
        });
        Self { recorder, cache_hits, cache_loads, name_lookups }
    }

    /// `method` and `route` must each come from a fixed set.
    pub fn record_request(&self, method: &'static str, route: &str, status: u16, time: Duration) {
        with_local_recorder(&self.recorder, || {
            let labels = || [("method", method.to_owned()), ("route", route.to_owned())];
            histogram!(REQUEST_SECONDS, &labels()).record(time);
            let [method, route] = labels();
            counter!(REQUESTS, &[method, route, ("status", status.to_string())]).increment(1);
        });
    }

    pub fn record_job(&self, outcome: &'static str, time: Duration) {
        with_local_recorder(&self.recorder, || {
            histogram!(JOB_SECONDS, "outcome" => outcome).record(time)
        });
    }

    pub fn record_cache_hit(&self) {
        self.cache_hits.increment(1);
    }

    pub fn record_cache_load(&self) {
        self.cache_loads.increment(1);
    }

    pub fn record_name_lookup(&self) {
        self.name_lookups.increment(1);
    }

    /// Moves samples into their buckets. Histograms keep every sample until this is called.
    pub fn fold_samples(&self) {
        self.recorder.handle().run_upkeep();
    }

    pub fn render(&self) -> String {
        self.recorder.handle().render()
    }

    pub fn set(&self, name: &'static str, help: &'static str, value: u64) {
        with_local_recorder(&self.recorder, || {
            describe_gauge!(name, help);
            gauge!(name).set(value as f64);
        });
    }
}
