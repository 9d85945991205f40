//! A background thread that ends with its owner.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

pub(crate) struct Worker<T>(Option<(Sender<T>, JoinHandle<()>)>);

impl<T: Send + 'static> Worker<T> {
    /// `work` must return once its channel closes. None if the system gives no thread.
    pub fn start(work: impl FnOnce(Receiver<T>) + Send + 'static) -> Option<Self> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || work(receiver)).ok()?;
        Some(Self(Some((sender, thread))))
    }

    pub fn send(&self, message: T) {
        if let Some((sender, _)) = &self.0 {
            let _ = sender.send(message);
        }
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
