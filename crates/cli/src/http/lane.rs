//! A bounded resource, shared fairly among principals.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// A principal gets a place only while it holds fewer than are free. So one alone gets half, and the next finds room.
pub struct Lane(Mutex<Places>);

struct Places {
    free: usize,
    capacity: usize,
    /// Counts the requests that have queued, to tell who has waited longest.
    tickets: u64,
    shares: HashMap<String, Share>,
}

#[derive(Default)]
struct Share {
    held: usize,
    queue: VecDeque<(u64, oneshot::Sender<Place>)>,
}

/// Given back when it is dropped.
pub struct Place {
    lane: Arc<Lane>,
    principal: String,
}

impl Lane {
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Places { free: capacity, capacity, tickets: 0, shares: HashMap::new() })))
    }

    pub fn taken(&self) -> usize {
        let places = self.0.lock();
        places.capacity - places.free
    }

    pub fn try_enter(self: &Arc<Self>, principal: &str) -> Option<Place> {
        self.0.lock().take(principal).then(|| self.place(principal))
    }

    /// Dropping the future leaves the queue.
    pub async fn enter(self: &Arc<Self>, principal: &str) -> Option<Place> {
        let (sender, receiver) = oneshot::channel();
        {
            let mut places = self.0.lock();
            if places.take(principal) {
                return Some(self.place(principal));
            }
            places.tickets += 1;
            let ticket = places.tickets;
            let queue = &mut places.shares.entry(principal.to_owned()).or_default().queue;
            queue.retain(|(_, sender)| !sender.is_closed());
            queue.push_back((ticket, sender));
        }
        receiver.await.ok()
    }

    fn place(self: &Arc<Self>, principal: &str) -> Place {
        Place { lane: Arc::clone(self), principal: principal.to_owned() }
    }
}

impl Places {
    fn take(&mut self, principal: &str) -> bool {
        if self.shares.get(principal).map_or(0, |share| share.held) >= self.free {
            return false;
        }
        self.shares.entry(principal.to_owned()).or_default().held += 1;
        self.free -= 1;
        true
    }

    /// Gives a place to whoever holds the fewest, and has waited longest among those.
    fn serve_next(&mut self) -> Option<(String, oneshot::Sender<Place>)> {
        self.shares.retain(|_, share| {
            while share.queue.pop_front_if(|(_, sender)| sender.is_closed()).is_some() {}
            share.held > 0 || !share.queue.is_empty()
        });
        let waiting = self.shares.iter().filter_map(|(name, share)| Some((share.held, share.queue.front()?.0, name)));
        let principal = waiting.min()?.2.clone();
        if !self.take(&principal) {
            return None;
        }
        let (_, sender) = self.shares.get_mut(&principal)?.queue.pop_front()?;
        Some((principal, sender))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut places = self.lane.0.lock();
        places.free += 1;
        if let Some(share) = places.shares.get_mut(&self.principal) {
            share.held -= 1;
        }
        let served: Vec<_> = std::iter::from_fn(|| places.serve_next()).collect();
        // A place that nobody takes is dropped, and that locks the lane again.
        drop(places);
        for (principal, sender) in served {
            let _ = sender.send(self.lane.place(&principal));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::Pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    fn poll<T>(future: Pin<&mut impl Future<Output = Option<T>>>) -> Option<T> {
        match future.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(place) => place,
            Poll::Pending => None,
        }
    }

    #[test]
    fn a_freed_place_goes_to_whoever_holds_the_fewest_and_is_still_there() {
        let lane = Lane::new(4);
        let mut noisy: Vec<_> = std::iter::from_fn(|| lane.try_enter("noisy")).collect();
        let others = ["b", "c"].map(|name| lane.try_enter(name).unwrap());
        assert_eq!((noisy.len(), lane.taken()), (2, 4));

        let mut queued = ["noisy", "gone", "quiet"].map(|name| Box::pin(lane.enter(name)));
        assert!(queued.iter_mut().all(|request| poll(request.as_mut()).is_none()));
        let [mut more_noise, gone, mut quiet] = queued;
        drop((gone, noisy.pop()));
        let quiet = poll(quiet.as_mut()).unwrap();
        assert!(poll(more_noise.as_mut()).is_none());

        drop((quiet, others, noisy));
        drop(poll(more_noise.as_mut()).unwrap());
        assert_eq!(lane.taken(), 0);
    }
}
