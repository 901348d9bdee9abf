//! Tells whether two work-items touch a byte with no barrier between them.

/// Who last read or wrote a byte, and when. The default is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(u32);

/// The low bits of a stamp name a work-item, several in one wave, or several waves.
const WHO_BITS: u32 = 11;
const SEVERAL_IN_WAVE: u32 = 1024;
const SEVERAL_WAVES: u32 = 2047;

/// Time passes only at barriers. Waves run one after the other between two of the group's.
#[derive(Debug)]
pub struct Clock {
    wave_size: u32,
    now: u32,
    last_group_barrier: u32,
    /// Of the wave that is running.
    last_wave_barrier: u32,
    /// How often all waves have come to a barrier or to their end.
    pub rounds: u32,
    /// Whether to note that two waves have touched a byte in one round, one of them writing.
    pub watches_waves: bool,
    pub waves_have_met: bool,
}

impl Clock {
    pub fn new(wave_size: u32) -> Clock {
        Clock {
            wave_size,
            now: 1,
            last_group_barrier: 1,
            last_wave_barrier: 1,
            rounds: 0,
            watches_waves: false,
            waves_have_met: false,
        }
    }

    pub fn pass_wave_barrier(&mut self) {
        self.now += 1;
        self.last_wave_barrier = self.now;
    }

    pub fn pass_group_barrier(&mut self) {
        self.pass_wave_barrier();
        self.last_group_barrier = self.now;
        self.rounds += 1;
    }

    /// Notes an access by `work_item` that conflicts with these, if another wave made one.
    #[inline]
    pub fn watch(&mut self, stamps: &[Stamp], work_item: u32) {
        let is_foreign = |stamp: &Stamp| {
            self.is_recent(*stamp) && !self.is_in_wave_of(stamp.0 % (1 << WHO_BITS), work_item)
        };
        if self.watches_waves && stamps.iter().any(is_foreign) {
            self.waves_have_met = true;
        }
    }

    /// Whether the stamp was made since the group's last barrier.
    fn is_recent(&self, stamp: Stamp) -> bool {
        stamp.0 >> WHO_BITS >= self.last_group_barrier
    }

    fn is_in_wave_of(&self, who: u32, work_item: u32) -> bool {
        who == SEVERAL_IN_WAVE + work_item / self.wave_size
            || who < SEVERAL_IN_WAVE && (who ^ work_item) < self.wave_size
    }

    /// Whether `work_item` and those of the stamp have passed no barrier together since.
    #[inline]
    pub fn has_no_barrier_since(&self, stamp: Stamp, work_item: u32) -> bool {
        let (time, who) = (stamp.0 >> WHO_BITS, stamp.0 % (1 << WHO_BITS));
        self.is_recent(stamp)
            && (time >= self.last_wave_barrier || !self.is_in_wave_of(who, work_item))
    }

    /// Whether an access by `work_item` now is unordered with the stamped one.
    #[inline]
    pub fn conflicts(&self, stamp: Stamp, work_item: u32) -> bool {
        stamp.0 % (1 << WHO_BITS) != work_item && self.has_no_barrier_since(stamp, work_item)
    }

    /// The stamp for an access by `work_item` now, with what is still unordered in the `old` one.
    #[inline]
    pub fn stamp(&self, old: Stamp, work_item: u32) -> Stamp {
        let who = if !self.conflicts(old, work_item) {
            work_item
        } else if self.is_in_wave_of(old.0 % (1 << WHO_BITS), work_item) {
            SEVERAL_IN_WAVE + work_item / self.wave_size
        } else {
            SEVERAL_WAVES
        };
        Stamp(self.now << WHO_BITS | who)
    }
}
