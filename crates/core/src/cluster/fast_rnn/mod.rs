//! Fast-RNN with many chains at once.
//!
//! Two clusters that are each other's nearest can merge, whatever happens elsewhere. A *scan* gives
//! a cluster a list of its nearest few, through an LB-tree that follows the merges. Lists survive
//! merges, so most clusters find their nearest from their list, in *rounds*, and only those whose
//! lists cannot tell wait for another scan.

mod cluster_index;
mod degenerate;
mod hub;
mod nearest_clusters;
mod neighbour_list;
mod rounds;
mod scan_queue;

pub use rounds::run;
