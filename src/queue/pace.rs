//! How large a queue's batches are, and when the next one starts.

use std::ops::Range;
use std::time::Duration;

use super::request::Size;

/// Enough large batches at once to keep a GPU busy while others are packed and answered.
pub const LARGE_BATCHES: usize = 4;

/// How long a batch should take, and so how long another client waits. A full one that ends sooner doubles the
/// size of later ones, and any that takes longer shrinks them.
const CPU_BATCH_TIME: Range<Duration> = Duration::from_millis(5)..Duration::from_millis(20);
const GPU_BATCH_TIME: Range<Duration> = Duration::from_millis(30)..Duration::from_millis(120);

/// The sizes before anything is measured. The CPU starts with one group, and a GPU with about the least that a
/// scheduler sends there.
const FIRST_CPU_BYTES: usize = 128 << 10;
const FIRST_GPU_LIMIT: Size = Size { items: 512, bytes: 8 << 20 };

/// A batch passes its limit to fill its lanes, which costs little time, but not beyond this size.
const FILLING_BYTES: usize = 32 << 20;

/// With no GPU to gather for, a group of lanes that takes this long is best run as a batch by itself. Larger batches
/// that share the cores end together, and leave them idle while their callers are answered.
const SLOW_GROUP_TIME: Duration = Duration::from_micros(250);

/// How an operation's items share a core.
#[derive(Clone, Copy)]
pub struct Width {
    /// This many items take about as long as one, however long they are.
    pub lanes: usize,
    /// The items that count as work for one core.
    pub group: usize,
}

impl Width {
    pub fn of(lanes: usize) -> Self {
        Self { lanes, group: lanes }
    }

    fn groups(self, size: Size) -> usize {
        size.items.div_ceil(self.group).max(1)
    }
}

/// The bounds of one batch.
pub struct Plan {
    limit: Size,
    /// With this many items it takes further requests only to fill its lanes.
    enough_items: usize,
    lanes: usize,
}

impl Plan {
    /// What a batch of this size may still take.
    pub fn room(&self, size: Size) -> Option<Size> {
        let room = if size.items < self.enough_items && size.bytes < self.limit.bytes {
            self.limit - size
        } else {
            let items = size.items.next_multiple_of(self.lanes) - size.items;
            Size { items, bytes: FILLING_BYTES.saturating_sub(size.bytes) }
        };
        (room.items > 0 && room.bytes > 0).then_some(room)
    }

    /// What one of so many clients may put in at a turn.
    pub fn part(&self, clients: usize) -> Size {
        let part = |whole: usize| whole.div_ceil(clients.max(1));
        Size { items: part(self.limit.items), bytes: part(self.limit.bytes) }
    }
}

pub struct Pace {
    cores: usize,
    has_gpu: bool,
    width: Width,
    /// A batch of small requests leaves room in the queue for the next to gather.
    most_gathered: usize,
    /// Its items are a multiple of `lanes`.
    limit: Size,
    runs_groups_alone: bool,
    /// The last batch took too long, and more batches than cores would make the next take longer.
    is_overrunning: bool,
    running_batches: usize,
    running_items: usize,
    /// The groups of lanes in those batches.
    running_groups: usize,
}

impl Pace {
    pub fn new(cores: usize, has_gpu: bool, width: Width, capacity_items: usize) -> Self {
        let first =
            if has_gpu { FIRST_GPU_LIMIT } else { Size { items: width.group, bytes: FIRST_CPU_BYTES } };
        Self {
            cores,
            has_gpu,
            width,
            most_gathered: capacity_items.div_ceil(LARGE_BATCHES).max(1),
            limit: Size { items: first.items.next_multiple_of(width.lanes), ..first },
            runs_groups_alone: false,
            is_overrunning: false,
            running_batches: 0,
            running_items: 0,
            running_groups: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running_batches == 0
    }

    /// A batch starts if a core is free, or if it is not much smaller than those that are running. Otherwise
    /// a trickle of small batches would spend the cores on nearly empty lanes.
    pub fn should_start(&self, ready_items: usize, may_be_blocked: bool) -> bool {
        let is_comparable = || {
            let usual =
                (self.running_items / self.running_batches).min(self.limit.items).min(self.most_gathered);
            self.running_batches < LARGE_BATCHES && 2 * ready_items >= usual
        };
        self.running_groups < self.cores || (may_be_blocked || !self.is_overrunning) && is_comparable()
    }

    pub fn plan(&self) -> Plan {
        let gathered = if self.runs_groups_alone { self.width.group } else { self.limit.items };
        Plan { limit: self.limit, enough_items: gathered.min(self.most_gathered), lanes: self.width.lanes }
    }

    pub fn start(&mut self, size: Size) {
        self.running_batches += 1;
        self.running_items += size.items;
        self.running_groups += self.width.groups(size);
    }

    pub fn end(&mut self, size: Size) {
        self.running_batches -= 1;
        self.running_items -= size.items;
        self.running_groups -= self.width.groups(size);
    }

    /// Items and bytes each have a limit, so that a run of short items does not let in as many long ones.
    pub fn learn(&mut self, plan: &Plan, size: Size, elapsed: Duration) {
        let (time, least_items) = if self.has_gpu {
            (GPU_BATCH_TIME, self.cores * self.width.group)
        } else {
            (CPU_BATCH_TIME, self.width.group)
        };
        let adjusted = |limit: usize, planned: usize, used: usize, least: usize| {
            if elapsed < time.start && used >= planned {
                limit.max(planned.saturating_mul(2))
            } else if elapsed > time.end && used > least {
                limit.min(least.max((used as f64 * time.end.div_duration_f64(2 * elapsed)) as usize))
            } else {
                limit
            }
        };
        let items = adjusted(self.limit.items, plan.limit.items, size.items, least_items);
        let bytes = adjusted(self.limit.bytes, plan.limit.bytes, size.bytes, FIRST_CPU_BYTES);
        self.limit = Size { items: items.next_multiple_of(self.width.lanes), bytes };

        let group_time = elapsed.div_f64(self.width.groups(size).div_ceil(self.cores) as f64);
        self.runs_groups_alone = !self.has_gpu && group_time >= SLOW_GROUP_TIME;
        self.is_overrunning = !self.has_gpu && elapsed > time.end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LANES: usize = 8;

    /// The size and time of a flood's batches once they have settled.
    fn settle(pace: &mut Pace, item_bytes: usize, fixed: Duration, per_item: Duration) -> (usize, Duration) {
        let run = |_| {
            let (plan, mut size) = (pace.plan(), Size::default());
            while let Some(room) = plan.room(size) {
                let items = room.items.min(room.bytes.div_ceil(item_bytes));
                size += Size { items, bytes: items * item_bytes };
            }
            let elapsed = fixed + per_item * size.items as u32;
            pace.learn(&plan, size, elapsed);
            (size.items, elapsed)
        };
        (0..20).map(run).collect::<Vec<_>>()[19]
    }

    #[test]
    fn batches_follow_the_time_of_their_items_in_whole_groups() {
        let mut pace = Pace::new(2, false, Width::of(LANES), 1 << 18);
        for micros in [10, 300, 1, 70] {
            let (items, elapsed) = settle(&mut pace, 32, Duration::ZERO, Duration::from_micros(micros));
            assert!(CPU_BATCH_TIME.contains(&elapsed) && items % LANES == 0, "{items} in {elapsed:?}");
        }
        assert_eq!(settle(&mut pace, 32, Duration::ZERO, Duration::from_millis(4)).0, LANES);
        (0..2).for_each(|_| pace.start(Size { items: LANES, bytes: 0 }));
        assert!(!pace.should_start(4096, false));
    }

    #[test]
    fn a_wider_operation_has_wider_groups() {
        let mut pace = Pace::new(2, false, Width::of(16), 1 << 18);
        assert_eq!(settle(&mut pace, 32, Duration::ZERO, Duration::from_millis(4)).0, 16);
        pace.start(Size { items: 16, bytes: 0 });
        assert!(pace.should_start(1, false), "one group leaves the other core free");
    }

    #[test]
    fn short_packets_do_not_let_in_as_many_long_ones() {
        let mut pace = Pace::new(2, false, Width { lanes: 1, group: 8 }, 1 << 18);
        assert!(settle(&mut pace, 16, Duration::ZERO, Duration::from_nanos(100)).0 > 10_000);
        assert!(pace.plan().room(Size { items: 2, bytes: 2 << 20 }).is_none());
        assert_eq!(settle(&mut pace, 1 << 20, Duration::ZERO, Duration::from_millis(3)).0, 2);
    }

    #[test]
    fn long_chained_packets_fill_their_lanes_up_to_a_bound() {
        let (mut pace, time) =
            (Pace::new(2, false, Width { lanes: 64, group: 8 }, 1 << 18), Duration::from_millis(30));
        assert_eq!(settle(&mut pace, 64 << 10, time, Duration::ZERO).0, 64);
        assert_eq!(settle(&mut pace, 4 << 20, time, Duration::ZERO).0, 8);
    }

    #[test]
    fn batches_grow_for_a_gpu() {
        let mut pace = Pace::new(2, true, Width::of(LANES), 1 << 18);
        let (items, elapsed) = settle(&mut pace, 32, Duration::from_millis(10), Duration::from_nanos(500));
        assert!(items == 1 << 16 && GPU_BATCH_TIME.contains(&elapsed), "{items} in {elapsed:?}");
    }
}
