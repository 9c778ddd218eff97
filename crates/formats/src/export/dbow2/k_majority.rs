//! k-majority: k-means under the Hamming distance, whose centres are their members' majority bits.

/// A 32-byte binary descriptor.
pub type Bits = [u8; 32];

const MAX_PASSES: usize = 20;
/// Centres are trained on at most this many words each, since more would hardly move them.
const SAMPLE_PER_CENTRE: usize = 1024;

pub struct Group {
    pub centre: Bits,
    pub members: Vec<usize>,
}

/// Divides `members` into at most `parts` groups, none empty and none larger than `capacity`.
///
/// The last step is an assignment, so a descent by the centres takes each member to its own group,
/// unless that member was turned away from a full one.
pub fn divide(words: &[Bits], members: &[usize], parts: usize, capacity: usize) -> Vec<Group> {
    let sample = spread(members, parts * SAMPLE_PER_CENTRE);
    let mut centres: Vec<Bits> = spread(&sample, parts).iter().map(|&word| words[word]).collect();
    for _ in 0..MAX_PASSES {
        let groups = assign(words, &sample, &centres, capacity);
        let moved: Vec<Bits> = groups.iter().map(|group| majority(words, group)).collect();
        if moved == centres {
            break;
        }
        centres = moved;
    }
    let mut groups = assign(words, members, &centres, capacity);
    groups.retain(|group| !group.members.is_empty());
    groups
}

/// At most `count` of `members`, evenly spaced.
fn spread(members: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(members.len());
    (0..count).map(|at| members[at * members.len() / count]).collect()
}

/// Gives each member its nearest centre that has room, and at equal distances the first.
fn assign(words: &[Bits], members: &[usize], centres: &[Bits], capacity: usize) -> Vec<Group> {
    let has_room = |group: &Group| group.members.len() < capacity;
    let nearest = |word: usize, groups: &[Group]| {
        let open = groups.iter().enumerate().filter(|(_, group)| has_room(group));
        let choices = open.map(|(at, group)| (distance(&words[word], &group.centre), at));
        choices.min().expect("the groups have room for every member")
    };
    let mut groups: Vec<_> =
        centres.iter().map(|&centre| Group { centre, members: Vec::new() }).collect();
    let mut wishes: Vec<_> = members.iter().map(|&word| (nearest(word, &groups), word)).collect();
    if members.len() > capacity {
        // A group may fill up, so the members that are closest to a centre choose first.
        wishes.sort_unstable();
    }
    for ((_, wish), word) in wishes {
        let at = if has_room(&groups[wish]) { wish } else { nearest(word, &groups).1 };
        groups[at].members.push(word);
    }
    groups
}

fn distance(first: &Bits, second: &Bits) -> u32 {
    let [first, second]: [[u64; 4]; 2] = bytemuck::cast([*first, *second]);
    first.iter().zip(second).map(|(first, second)| (first ^ second).count_ones()).sum()
}

/// The bits that more than half of a group's members have. An empty group keeps its centre.
fn majority(words: &[Bits], Group { centre, members }: &Group) -> Bits {
    if members.is_empty() {
        return *centre;
    }
    let mut counts = [[0_u32; 32]; 8];
    for &member in members {
        for (bit, counts) in counts.iter_mut().enumerate() {
            for (count, byte) in counts.iter_mut().zip(words[member]) {
                *count += u32::from(byte >> bit & 1);
            }
        }
    }
    let is_set = |bit: usize, byte: usize| 2 * counts[bit][byte] as usize > members.len();
    std::array::from_fn(|byte| (0..8).map(|bit| u8::from(is_set(bit, byte)) << bit).sum())
}
