//! What the driver needs of a method that works on lanes.

use super::lane::Lane;

/// A method that advances several lanes at once.
pub trait Lockstep<'a> {
    /// Puts a lane into an empty place.
    fn insert(&mut self, place: usize, lane: Box<Lane<'a>>);

    /// Takes a lane out, so that it can go on elsewhere.
    fn remove(&mut self, place: usize) -> Box<Lane<'a>>;

    fn lane(&mut self, place: usize) -> &mut Lane<'a>;

    /// Advances every lane a little.
    fn step(&mut self) -> Leaving;
}

/// The lanes that cannot go on where they are, as bits.
pub struct Leaving {
    pub done: u32,
    /// Those that have turned to another stepper.
    pub unsuited: u32,
}
