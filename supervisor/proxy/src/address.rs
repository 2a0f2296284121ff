//! Tells addresses on the public internet from those that lead to this machine or its network.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// A kind of address that is dialled only when granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Restricted {
    Unspecified,
    Loopback,
    Private,
    LinkLocal,
    CarrierNat,
    Multicast,
    Reserved,
}

impl Restricted {
    /// The kind of `address`, or `None` for a public one.
    pub(crate) fn of(address: IpAddr) -> Option<Self> {
        match address {
            IpAddr::V4(address) => Self::of_v4(address),
            IpAddr::V6(address) => Self::of_v6(address),
        }
    }

    fn of_v4(address: Ipv4Addr) -> Option<Self> {
        match address.octets() {
            [0, ..] => Some(Self::Unspecified),
            [127, ..] => Some(Self::Loopback),
            [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => Some(Self::Private),
            [169, 254, ..] => Some(Self::LinkLocal),
            [100, 64..=127, ..] => Some(Self::CarrierNat),
            [224..=239, ..] => Some(Self::Multicast),
            [192, 0, 0, _] | [198, 18..=19, ..] | [240..=255, ..] => Some(Self::Reserved),
            _ => None,
        }
    }

    fn of_v6(address: Ipv6Addr) -> Option<Self> {
        let carried = |high: u16, low: u16| {
            Self::of_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        };
        match address.segments() {
            [0, 0, 0, 0, 0, 0, 0, 0] => Some(Self::Unspecified),
            [0, 0, 0, 0, 0, 0, 0, 1] => Some(Self::Loopback),
            // IPv4-mapped, NAT64 and 6to4 addresses end up at the IPv4 address inside them.
            [0, 0, 0, 0, 0, 0xffff, high, low]
            | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
            | [0x2002, high, low, ..] => carried(high, low),
            [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some(Self::Private),
            [0xfe80..=0xfebf, ..] => Some(Self::LinkLocal),
            [0xff00..=0xffff, ..] => Some(Self::Multicast),
            // Teredo tunnels to an IPv4 address too, and has no use here.
            [0x2001, 0, ..] => Some(Self::Reserved),
            [0x2000..=0x3fff, ..] => None,
            _ => Some(Self::Reserved),
        }
    }
}

impl fmt::Display for Restricted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unspecified => "an unspecified address",
            Self::Loopback => "a loopback address",
            Self::Private => "a private address",
            Self::LinkLocal => "a link-local address",
            Self::CarrierNat => "a carrier-grade NAT address",
            Self::Multicast => "a multicast address",
            Self::Reserved => "a reserved address",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Restricted::{self, *};

    fn kind(address: &str) -> Option<Restricted> {
        Restricted::of(address.parse().unwrap())
    }

    #[test]
    fn each_range_is_restricted_up_to_its_edges() {
        let ranges = [
            (Unspecified, "0.0.0.0 0.255.255.255 ::"),
            (Loopback, "127.0.0.1 127.255.255.255 ::1"),
            (Private, "10.0.0.0 172.16.0.0 172.31.255.255 192.168.0.1 fc00:: fdff::1 fec0::1"),
            (LinkLocal, "169.254.0.0 169.254.255.255 fe80::1 febf::1"),
            (CarrierNat, "100.64.0.0 100.127.255.255"),
            (Multicast, "224.0.0.0 239.255.255.255 ff02::1"),
            (Reserved, "192.0.0.8 198.19.0.1 255.255.255.255 ::10.0.0.1 64:ff9b:1::1 2001::1"),
        ];
        for (expected, addresses) in ranges {
            for address in addresses.split(' ') {
                assert_eq!(kind(address), Some(expected), "{address}");
            }
        }
    }

    #[test]
    fn the_neighbours_of_those_ranges_are_public() {
        let neighbours = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0 \
            169.253.255.255 172.15.255.255 172.32.0.0 192.169.0.0 223.255.255.255 2001:db8::1";
        for address in neighbours.split(' ') {
            assert_eq!(kind(address), None, "{address}");
        }
    }

    #[test]
    fn an_ipv6_address_is_judged_by_the_ipv4_address_that_it_carries() {
        assert_eq!(kind("::ffff:127.0.0.1"), Some(Loopback));
        assert_eq!(kind("64:ff9b::169.254.0.1"), Some(LinkLocal));
        assert_eq!(kind("2002:c0a8:1::"), Some(Private));
        for public in ["::ffff:203.0.113.1", "64:ff9b::203.0.113.1", "2002:cb00:7101::"] {
            assert_eq!(kind(public), None, "{public}");
        }
    }
}
