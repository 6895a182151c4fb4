//! Approximate minimum degree, after Amestoy, Davis and Duff: eliminate the variable with the fewest neighbours.
//!
//! The edges that an elimination adds are never written out. The pivot becomes an *element*, which lists
//! the variables that it joined, and they list the element. So the graph never grows.
//!
//! A variable's degree is the size of the union of its elements and neighbours. With the newest element
//! p, that is at most |p| + Σ |e ∖ p| + its neighbours, and one pass over p finds every |e ∖ p|.
//! Variables whose lists become equal are merged, and go on as one with a greater *weight*.

use alloc::vec::Vec;
use core::ops::Range;

use crate::door::error::Result;
use crate::door::memory::{listed, with_room};
use crate::sparse::graph::Graph;
use crate::sparse::lists::{NONE, filled, reserve};

/// A variable, or the element that it has become.
#[derive(Clone, Copy)]
struct Vertex {
    /// Its list in the pool. A variable's starts with `elements` elements, and goes on with variables.
    start: u32,
    len: u32,
    elements: u32,
    /// The variables that it stands for: negated while it is in the newest element, and zero once it is gone.
    weight: i32,
    /// A bound on the weight of a variable's neighbours, or the weight of an element's variables.
    degree: u32,
    /// For an element, the graph's `stamp` plus its weight outside the newest one. Zero once it is absorbed.
    mark: u32,
    /// Its neighbours in a ring of the queue. In the newest element: the next with its hash, and that hash.
    next: u32,
    previous: u32,
}

impl Vertex {
    #[inline]
    fn list(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

struct Quotient {
    vertices: Vec<Vertex>,
    pool: Vec<u32>,
    /// The vertices from here on count towards degrees, but are never eliminated.
    free: u32,
    /// The first variable with each degree. It has `!degree` in place of a previous one.
    queue: Vec<u32>,
    /// No degree is lower.
    least: usize,
    /// The first variable of the newest element with each hash.
    hashed: Vec<u32>,
    /// Rings of the variables that are eliminated together.
    fellows: Vec<u32>,
    /// Above every mark of an earlier step.
    stamp: u32,
    /// The weight of all the variables.
    left: u32,
}

/// An order for the first `free` vertices.
#[inline]
pub(super) fn order(graph: &Graph, free: usize) -> Result<Vec<u32>> {
    let (mut g, mut order) = (Quotient::of(graph, free)?, with_room(free)?);
    while order.len() < free {
        let pivot = g.pop();
        g.make_element(pivot)?;
        g.measure_elements(pivot);
        g.update_lists(pivot);
        g.merge_twins(pivot);
        g.requeue(pivot);
        let mut v = pivot;
        loop {
            order.push(v as u32);
            v = g.fellows[v] as usize;
            if v == pivot {
                break;
            }
        }
    }
    Ok(order)
}

impl Quotient {
    #[inline]
    fn of(graph: &Graph, free: usize) -> Result<Self> {
        let n = graph.len();
        let vertex = |v| Vertex {
            start: graph.starts[v],
            len: graph.edges(v).len() as u32,
            elements: 0,
            weight: 1,
            degree: graph.edges(v).len() as u32,
            mark: 1,
            next: NONE,
            previous: NONE,
        };
        let mut pool = with_room(2 * graph.neighbours.len() + n)?;
        pool.extend_from_slice(&graph.neighbours);
        let mut g = Self {
            vertices: listed((0..n).map(vertex))?,
            pool,
            free: free as u32,
            queue: filled(n + 1, NONE)?,
            least: 0,
            hashed: filled(n.next_power_of_two().min(1 << 12), NONE)?,
            fellows: listed(0..free as u32)?,
            stamp: 2,
            left: n as u32,
        };
        (0..free).for_each(|v| g.enqueue(v, graph.edges(v).len()));
        Ok(g)
    }

    #[inline]
    fn enqueue(&mut self, v: usize, degree: usize) {
        let next = core::mem::replace(&mut self.queue[degree], v as u32);
        (self.vertices[v].next, self.vertices[v].previous) = (next, !(degree as u32));
        if next != NONE {
            self.vertices[next as usize].previous = v as u32;
        }
        self.least = self.least.min(degree);
    }

    #[inline]
    fn dequeue(&mut self, v: usize) {
        let Vertex { next, previous, .. } = self.vertices[v];
        if next != NONE {
            self.vertices[next as usize].previous = previous;
        }
        match self.vertices.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => self.queue[!previous as usize] = next,
        }
    }

    #[inline]
    fn pop(&mut self) -> usize {
        while self.queue[self.least] == NONE {
            self.least += 1;
        }
        let pivot = self.queue[self.least] as usize;
        self.dequeue(pivot);
        pivot
    }

    /// Drops what is no longer in any list from the pool, and leaves room for as much again.
    #[inline]
    fn compact(&mut self) -> Result {
        let live: usize = self.vertices.iter().map(|v| v.len as usize).sum();
        let mut pool = with_room(2 * (live + self.vertices.len()))?;
        for v in &mut self.vertices {
            let list = &self.pool[v.list()];
            v.start = pool.len() as u32;
            pool.extend_from_slice(list);
        }
        self.pool = pool;
        Ok(())
    }

    /// Replaces the pivot's list by all the variables that it reaches. That absorbs its elements.
    #[inline]
    fn make_element(&mut self, pivot: usize) -> Result {
        if self.pool.capacity() - self.pool.len() < self.left as usize {
            self.compact()?;
        }
        reserve(&mut self.pool, self.left as usize)?;
        let (p, start) = (self.vertices[pivot], self.pool.len());
        self.left -= p.weight as u32;
        self.vertices[pivot].weight = 0;
        let variables = (p.start + p.elements) as usize;
        for at in p.start as usize..variables {
            let element = &mut self.vertices[self.pool[at] as usize];
            let list = element.list();
            (element.mark, element.len) = (0, 0);
            self.collect(list);
        }
        self.collect(variables..p.list().end);
        let p = &mut self.vertices[pivot];
        (p.start, p.len) = (start as u32, (self.pool.len() - start) as u32);
        Ok(())
    }

    /// Adds to the newest element the variables of a list that it lacks.
    #[inline]
    fn collect(&mut self, list: Range<usize>) {
        for at in list {
            let v = self.pool[at];
            let weight = &mut self.vertices[v as usize].weight;
            if *weight > 0 {
                *weight = -*weight;
                self.pool.push(v);
                if v < self.free {
                    self.dequeue(v as usize);
                }
            }
        }
    }

    /// Marks each element that meets the newest one with its weight outside that.
    #[inline]
    fn measure_elements(&mut self, pivot: usize) {
        // A step raises the stamp by at most twice the order.
        if self.stamp > u32::MAX - 3 * self.vertices.len() as u32 {
            self.vertices
                .iter_mut()
                .for_each(|v| v.mark = v.mark.min(1));
            self.stamp = 2;
        }
        let (vertices, stamp) = (&mut self.vertices[..], self.stamp);
        for &v in &self.pool[vertices[pivot].list()] {
            let v = vertices[v as usize];
            for &e in &self.pool[v.start as usize..][..v.elements as usize] {
                let e = &mut vertices[e as usize];
                let before = if e.mark >= stamp {
                    e.mark
                } else {
                    stamp + e.degree
                };
                e.mark = if e.mark == 0 {
                    0
                } else {
                    before.wrapping_add_signed(v.weight)
                };
            }
        }
    }

    /// Puts the newest element in its variables' lists, in place of all that it covers. Each is left with
    /// its degree outside that element, and in the list for its hash.
    #[inline]
    fn update_lists(&mut self, pivot: usize) {
        let (vertices, stamp) = (&mut self.vertices[..], self.stamp);
        let mut highest = stamp;
        for at in vertices[pivot].list() {
            let i = self.pool[at] as usize;
            let v = vertices[i];
            let list = &mut self.pool[v.list()];
            let (mut kept, mut degree, mut hash) = (0, 0_u64, 0_u32);
            for k in 0..v.elements as usize {
                let (e, element) = (list[k], &mut vertices[list[k] as usize]);
                if element.mark > stamp {
                    highest = highest.max(element.mark);
                    degree += u64::from(element.mark - stamp);
                    (list[kept], hash) = (e, hash.wrapping_add(e));
                    kept += 1;
                } else {
                    (element.mark, element.len) = (0, 0);
                }
            }
            let elements = kept;
            for k in v.elements as usize..list.len() {
                let (u, weight) = (list[k], vertices[list[k] as usize].weight);
                if weight > 0 {
                    degree += weight as u64;
                    (list[kept], hash) = (u, hash.wrapping_add(u));
                    kept += 1;
                }
            }
            let (v, is_free) = (&mut vertices[i], i < self.free as usize);
            if kept == 0 && is_free {
                // It has no neighbour that the pivot lacked, so it can follow that with no fill.
                self.left -= v.weight.unsigned_abs();
                (v.weight, v.len) = (0, 0);
                self.fellows.swap(pivot, i);
                continue;
            }
            // The list has lost the pivot or one of the pivot's elements, so there is room.
            (list[kept], list[elements]) = (list[elements], list[0]);
            list[0] = pivot as u32;
            (v.len, v.elements) = (kept as u32 + 1, elements as u32 + 1);
            v.degree = degree.min(v.degree.into()) as u32;
            if is_free {
                let bucket = hash as usize & (self.hashed.len() - 1);
                v.next = core::mem::replace(&mut self.hashed[bucket], i as u32);
                v.previous = hash;
            }
        }
        self.stamp = highest + 1;
    }

    /// Merges the variables of the newest element that have the same list.
    #[inline]
    fn merge_twins(&mut self, pivot: usize) {
        let (vertices, pool) = (&mut self.vertices[..], &self.pool[..]);
        for &member in &pool[vertices[pivot].list()] {
            if member >= self.free || vertices[member as usize].weight == 0 {
                continue;
            }
            let bucket = vertices[member as usize].previous as usize & (self.hashed.len() - 1);
            let mut i = core::mem::replace(&mut self.hashed[bucket], NONE) as usize;
            while let Some(&v) = vertices.get(i) {
                let (mut last, mut is_marked) = (i, false);
                while let Some(&u) = vertices.get(vertices[last].next as usize) {
                    let j = vertices[last].next as usize;
                    let is_alike = (u.previous, u.len) == (v.previous, v.len);
                    if is_alike && !is_marked {
                        is_marked = true;
                        (pool[v.list()].iter())
                            .for_each(|&x| vertices[x as usize].mark = self.stamp);
                    }
                    let is_shared = |&x: &u32| vertices[x as usize].mark == self.stamp;
                    if is_alike && pool[u.list()].iter().all(is_shared) {
                        vertices[i].weight += u.weight;
                        (vertices[j].weight, vertices[j].len) = (0, 0);
                        vertices[last].next = u.next;
                        self.fellows.swap(i, j);
                    } else {
                        last = j;
                    }
                }
                self.stamp += u32::from(is_marked);
                i = vertices[i].next as usize;
            }
        }
    }

    /// Drops the variables that are gone from the newest element, and queues the others.
    #[inline]
    fn requeue(&mut self, pivot: usize) {
        let list = self.vertices[pivot].list();
        let (mut end, mut size) = (list.start, 0);
        for at in list.clone() {
            let (v, weight) = (self.pool[at], self.vertices[self.pool[at] as usize].weight);
            self.pool[end] = v;
            (end, size) = (end + usize::from(weight != 0), size + weight.unsigned_abs());
        }
        self.pool.truncate(end);
        let p = &mut self.vertices[pivot];
        (p.len, p.degree) = ((end - list.start) as u32, size);
        for at in list.start..end {
            let i = self.pool[at] as usize;
            let v = &mut self.vertices[i];
            v.weight = -v.weight;
            let (weight, joined) = (v.weight as u32, size - v.weight as u32);
            v.degree = (v.degree + joined).min(self.left - weight);
            let degree = v.degree as usize;
            if i < self.free as usize {
                self.enqueue(i, degree);
            }
        }
    }
}
