//! One value and its two state bits, in a node or in a table's row.
//!
//! Invariant: the slot holds a value exactly when its state is `Provisional` or `Done`. A `Done` value
//! does not move or change until the caches are cleared. Values are stored with their lifetime erased,
//! which `Cacheable` allows, and come back with the lifetime of the node that they are read through.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::ptr::with_exposed_provenance_mut as pointer;

use crate::attribute::{Attribute, Cacheable, Key, Keyed, Out, Params, Signature, Yield};
use crate::eval::demand::demand;
use crate::schema::Label;
use crate::tree::node::{Raw, raw};
use crate::value::Check;

/// An attribute that the tree keeps something for.
///
/// # Safety
///
/// No other attribute of the grammar has the same `ID`, and it is below the schema's `cached`.
pub unsafe trait Cached: Attribute<Sig: Cacheable> {}

/// An attribute without parameters that is cached in the node.
///
/// # Safety
///
/// In the record of `Host` these are this attribute's alone: two bits, a [`Slot`], and perhaps a `u32`.
pub unsafe trait Inline: Cached<Sig: Signature<Params = ()>> {
    const STATE_AT: usize;
    const SHIFT: u8;
    const VALUE_AT: usize;
    const MEMBER_AT: Option<usize>;
}

/// Room for a value of the declaration `S`.
pub type Slot<S> = MaybeUninit<Yield<'static, S>>;

/// Reads an attribute that is cached in the node.
#[inline]
pub fn inline<A: Inline>(node: &A::Host, (): ()) -> Out<'_, A::Sig> {
    // SAFETY: `Inline` vouches for the layout.
    unsafe { read::<InNode<A>>(raw(node).address()) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Empty = 0,
    /// The equation is running, and there is no value yet.
    Running = 1,
    /// The value rests on a fixed point that has not converged.
    Provisional = 2,
    Done = 3,
}

/// Offsets from the start of a node or a row.
pub(crate) struct Offsets {
    pub state: usize,
    pub shift: u8,
    pub value: usize,
    /// Room for the slot's number in an unfinished fixed point.
    pub member: Option<usize>,
    /// For a row, its node and its arguments.
    pub row: Option<(usize, usize)>,
}

/// Everything about an attribute that the protocol needs, without its types.
pub(crate) struct Layout {
    pub id: usize,
    pub label: &'static Label,
    at: Offsets,
    compute: Run,
    start: Option<Run>,
    drop: Option<unsafe fn(*mut u8)>,
}

impl Layout {
    pub fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }
}

/// Runs an equation for the node or row at an address, stores its value, and says whether that is news.
type Run = unsafe fn(usize) -> bool;

/// Where an attribute's slots are.
pub(super) trait Home {
    type Of: Cached;
    const AT: Offsets;

    const LAYOUT: &'static Layout = &Layout {
        id: Self::Of::ID,
        label: Self::Of::LABEL,
        at: Self::AT,
        compute: run::<Self, false>,
        start: if Self::Of::CIRCULAR { Some(run::<Self, true>) } else { None },
        drop: drop_glue::<Yield<'static, <Self::Of as Attribute>::Sig>>(),
    };
}

struct InNode<A>(PhantomData<A>);

impl<A: Inline> Home for InNode<A> {
    type Of = A;
    const AT: Offsets =
        Offsets { state: A::STATE_AT, shift: A::SHIFT, value: A::VALUE_AT, member: A::MEMBER_AT, row: None };
}

/// The value, computed first if need be.
///
/// # Safety
///
/// `base` is a node or row with a slot of this kind, in a tree that is borrowed for `'t`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) unsafe fn read<'t, H: Home>(base: usize) -> Out<'t, <H::Of as Attribute>::Sig> {
    /// When optimising, the common path of `demand` is inlined here and its offsets become constants.
    #[inline(never)]
    fn miss<H: Home>(base: usize) {
        demand(Entry { base, layout: H::LAYOUT });
    }

    // SAFETY: the caller's promise; and `demand` returns only with a value in the slot.
    unsafe {
        if H::AT.state(base) != State::Done {
            miss::<H>(base);
        }
        <H::Of as Attribute>::Sig::lend(&*pointer(base + H::AT.value))
    }
}

/// The function that drops a `T`, if that does anything. It moves the value out first, so that the room is
/// free by the time user code runs.
pub const fn drop_glue<T>() -> Option<unsafe fn(*mut u8)> {
    unsafe fn glue<T>(value: *mut u8) {
        // SAFETY: the caller has a `T` there, and gives it up.
        drop(unsafe { value.cast::<T>().read() });
    }
    if mem::needs_drop::<T>() { Some(glue::<T>) } else { None }
}

/// The only typed code on the path of a cache miss.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn run<H: Home + ?Sized, const START: bool>(base: usize) -> bool {
    type Sig<H> = <<H as Home>::Of as Attribute>::Sig;
    let at = H::AT;
    // SAFETY: `base` is a node or row of this attribute. Without a row the key is `()`, which is anywhere.
    let (node, key) = unsafe {
        (at.node(base).typed(), &*pointer::<Key<'_, Sig<H>>>(base + at.row.map_or(0, |(_, key)| key)))
    };
    let args = Params::<H::Of>::args(key);
    let new = if START { H::Of::start(node, args) } else { H::Of::compute(node, args) };
    // SAFETY: the borrow ends with this call, which keeps nothing.
    Sig::<H>::check(
        Sig::<H>::lend(unsafe { &*std::ptr::from_ref(&new) }),
        Check::result(raw(node), H::Of::LABEL),
    );
    let slot = pointer::<Yield<'_, Sig<H>>>(base + at.value);
    // SAFETY: the state says whether the slot is full. The equation may have filled it by reading itself;
    // whatever borrowed that approximation ran inside the equation, and has returned (see `fixpoint`).
    unsafe {
        match at.state(base) {
            State::Empty | State::Running => slot.write(new),
            State::Provisional if !H::Of::equal(&*slot, &new) => drop(slot.replace(new)),
            State::Provisional | State::Done => return false,
        }
    }
    true
}

impl Offsets {
    #[inline]
    unsafe fn node<'t>(&self, base: usize) -> &'t Raw {
        // SAFETY: the caller's `base` is a node, or a row that holds the address of one.
        unsafe { Raw::at(self.row.map_or(base, |(node, _)| pointer::<usize>(base + node).read())) }
    }

    #[inline]
    unsafe fn state(&self, base: usize) -> State {
        // SAFETY: the caller's `base` has a state byte here.
        match unsafe { pointer::<u8>(base + self.state).read() } >> self.shift & 3 {
            0 => State::Empty,
            1 => State::Running,
            2 => State::Provisional,
            _ => State::Done,
        }
    }
}

/// An attribute instance's slot. It is used only while its tree is borrowed.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub base: usize,
    pub layout: &'static Layout,
}

impl Entry {
    /// # Safety
    ///
    /// The record of `node` has the slot that `layout` describes.
    #[inline]
    pub(super) unsafe fn of(node: &Raw, layout: &'static Layout) -> Self {
        Self { base: node.address(), layout }
    }

    #[inline]
    pub fn node<'t>(self) -> &'t Raw {
        // SAFETY: an entry names a live node or row.
        unsafe { self.layout.at.node(self.base) }
    }

    #[inline]
    pub fn is_circular(self) -> bool {
        self.layout.start.is_some()
    }

    #[inline]
    pub fn state(self) -> State {
        // SAFETY: an entry names a live node or row.
        unsafe { self.layout.at.state(self.base) }
    }

    /// # Safety
    ///
    /// The invariant holds for the new state.
    #[inline]
    pub unsafe fn set_state(self, state: State) {
        let (byte, shift) = (pointer::<u8>(self.base + self.layout.at.state), self.layout.at.shift);
        // SAFETY: an entry names a live node or row.
        unsafe { *byte = *byte & !(3 << shift) | (state as u8) << shift };
    }

    /// Where this slot keeps its number in a fixed point, if it has room for one.
    #[inline]
    pub fn member(self) -> Option<*mut u32> {
        self.layout.at.member.map(|offset| pointer(self.base + offset))
    }

    /// Runs the equation, and returns whether the slot has a new value.
    ///
    /// # Safety
    ///
    /// Nothing borrows a provisional value in the slot. If the state afterwards says that the slot is
    /// empty, the caller corrects that before any user code runs.
    #[inline]
    pub unsafe fn compute(self) -> bool {
        // SAFETY: the layout's function is for this kind of slot.
        unsafe { (self.layout.compute)(self.base) }
    }

    /// Like `compute`, for the start value of a circular attribute.
    pub unsafe fn start(self) {
        // SAFETY: the layout's function is for this kind of slot.
        unsafe { self.layout.start.expect("the attribute is circular")(self.base) };
    }

    /// Makes the value final.
    ///
    /// # Safety
    ///
    /// The slot holds a value, and is not `Done` yet.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn publish(self) {
        // SAFETY: the caller's promise.
        unsafe { self.set_state(State::Done) };
        if self.layout.at.row.is_none() {
            self.node().core().note_filled(self.node(), self.layout);
        }
    }

    /// Empties the slot.
    ///
    /// # Safety
    ///
    /// Nothing borrows the value.
    #[inline]
    pub unsafe fn discard(self) {
        let was_full = matches!(self.state(), State::Provisional | State::Done);
        // SAFETY: the value is dropped once, and only if there is one.
        unsafe {
            self.set_state(State::Empty);
            if let Some(drop) = self.layout.drop.filter(|_| was_full) {
                drop(pointer(self.base + self.layout.at.value));
            }
        }
    }
}

/// Empties all `entries`, even if dropping one value panics.
///
/// # Safety
///
/// Nothing borrows their values.
pub(crate) unsafe fn discard_all(entries: impl Iterator<Item = Entry>) {
    struct Rest<I: Iterator<Item = Entry>>(I);

    impl<I: Iterator<Item = Entry>> Rest<I> {
        fn discard(&mut self) {
            // SAFETY: the promise made to `discard_all`.
            self.0.by_ref().for_each(|entry| unsafe { entry.discard() });
        }
    }

    impl<I: Iterator<Item = Entry>> Drop for Rest<I> {
        fn drop(&mut self) {
            self.discard();
        }
    }

    Rest(entries.fuse()).discard();
}
