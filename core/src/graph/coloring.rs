//! Finds the objects that can share one place, because they are never live at once.

use cranelift_entity::EntityRef;

use super::{Block, Cfg};

/// The objects are taken in groups of this many, with a bit for each, and share only within their group.
const GROUP_SIZE: usize = u128::BITS as usize;
/// Each group takes a walk over the whole function, so later objects are left alone.
const MAX_GROUPS: usize = 16;
/// Only loops that are nested about this deep need more.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// A place where an object is touched, and whether it is live from there on, in the direction of the analysis.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub object: usize,
    pub is_live: bool,
}

/// For each object, the earliest one whose place it can take, or itself. `events` are those of each block, in the order
/// of the direction. `fits` is asked about an earlier and a later object.
pub(crate) fn color(
    cfg: &Cfg,
    direction: Direction,
    events: &[Vec<Event>],
    count: usize,
    fits: &dyn Fn(usize, usize) -> bool,
) -> Vec<usize> {
    let mut places: Vec<usize> = (0..count).collect();
    for first in (0..count).step_by(GROUP_SIZE).take(MAX_GROUPS) {
        let Some(live_at) = live_at_events(cfg, direction, events, first) else { break };
        let mut colors: Vec<Color> = Vec::new();
        for nth in 0..GROUP_SIZE.min(count - first) {
            let is_free = |color: &&mut Color| {
                color.members & live_at[nth] == 0 && color.live_at >> nth & 1 == 0 && fits(color.place, first + nth)
            };
            if let Some(color) = colors.iter_mut().find(is_free) {
                color.members |= 1 << nth;
                color.live_at |= live_at[nth];
                places[first + nth] = color.place;
            } else {
                colors.push(Color { place: first + nth, members: 1 << nth, live_at: live_at[nth] });
            }
        }
    }
    places
}

/// Some objects of one group that share the place of the first of them.
struct Color {
    place: usize,
    members: u128,
    /// The objects that may be live where a member is touched.
    live_at: u128,
}

/// For each object of the group from `first` on, those that may be live where it is touched.
fn live_at_events(cfg: &Cfg, direction: Direction, events: &[Vec<Event>], first: usize) -> Option<[u128; GROUP_SIZE]> {
    let mut order: Vec<Block> = cfg.reverse_postorder().to_vec();
    if direction == Direction::Backward {
        order.reverse();
    }
    let (mut live_after, mut live_at) = (vec![0u128; cfg.block_count()], [0u128; GROUP_SIZE]);
    (0..MAX_ROUNDS).find(|_| {
        let mut is_settled = true;
        for &block in &order {
            let sources = if direction == Direction::Forward { cfg.predecessors(block) } else { cfg.successors(block) };
            let mut live = sources.iter().fold(0, |live, source| live | live_after[source.index()]);
            for event in events[block.index()].iter().filter(|event| event.object.wrapping_sub(first) < GROUP_SIZE) {
                let nth = event.object - first;
                live_at[nth] |= live;
                live = live & !(1 << nth) | u128::from(event.is_live) << nth;
            }
            is_settled &= std::mem::replace(&mut live_after[block.index()], live) == live;
        }
        is_settled
    })?;
    Some(live_at)
}
