//! Failures that tests inject into any device.

use std::sync::Mutex;
use std::time::Instant;

use super::device::Stream;
use super::watched::{Step, Watcher};
use crate::backend::Fault;
use crate::status::lock;

const LOST: &str = "injected loss of the device";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// One step is refused.
    Refusal,
    /// A step takes effect, spoils the stream's output, and fails. So does every later one.
    Loss,
    /// One download has wrong bytes, and no error.
    WrongAnswer,
}

#[derive(Default)]
pub struct Faults(Mutex<State>);

#[derive(Default)]
struct State {
    /// It strikes when `steps` has this many.
    planned: Option<(Failure, usize)>,
    steps: Vec<Step>,
}

impl Faults {
    /// Plans a failure after `sound_steps` more steps. A wrong answer counts only downloads.
    pub fn plan(&self, failure: Failure, sound_steps: usize) {
        *lock(&self.0) = State { planned: Some((failure, sound_steps + 1)), steps: Vec::new() };
    }

    /// The steps since the last plan.
    pub fn steps(&self) -> Vec<Step> {
        lock(&self.0).steps.clone()
    }
}

impl Watcher for Faults {
    fn before(&self, step: Step) -> Result<(), Fault> {
        let State { planned, steps } = &mut *lock(&self.0);
        steps.push(step);
        let is_queued = !matches!(step, Step::CreateStream | Step::Allocate | Step::Wait);
        match *planned {
            Some((Failure::Refusal, count)) if steps.len() == count => {
                Err(format!("injected refusal of {step:?}"))
            }
            Some((Failure::Loss, count)) if steps.len() >= count + usize::from(is_queued) => Err(LOST.into()),
            _ => Ok(()),
        }
    }

    fn after(&self, step: Step, _: Instant, stream: &mut dyn Stream) -> Result<(), Fault> {
        let State { planned, steps } = &*lock(&self.0);
        let downloads = steps.iter().filter(|step| **step == Step::Download).count();
        let outcome = match *planned {
            Some((Failure::Loss, count)) if steps.len() >= count => Err(LOST.into()),
            Some((Failure::WrongAnswer, count)) if step == Step::Download && downloads == count => Ok(()),
            _ => return Ok(()),
        };
        stream.host_buffers()?.1.iter_mut().for_each(|byte| *byte ^= 1);
        outcome
    }
}
