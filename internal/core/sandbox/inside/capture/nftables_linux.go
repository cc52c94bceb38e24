package capture

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	tableName = "airlock\x00"
	chainName = "capture\x00"

	natPriority = -100 // NF_IP_PRI_NAT_DST
	accept      = 1    // NF_ACCEPT
)

// addRedirect loads this, all or nothing:
//
//	table inet airlock {
//		chain capture {
//			type nat hook output priority dstnat
//			ip daddr { 127.0.0.0/8, 198.18.0.1 } accept
//			ip6 daddr { ::1, 2001:2::1 } accept
//			meta l4proto tcp redirect to :port
//		}
//	}
func addRedirect(port uint16) error {
	socket, err := openNetlink(unix.NETLINK_NETFILTER)
	if err != nil {
		return err
	}
	// The socket is left open: closing it waits for the kernel to finish its
	// housekeeping, while a program is waiting to connect.
	subsystem := []byte{unix.AF_UNSPEC, unix.NFNETLINK_V0, 0, unix.NFNL_SUBSYS_NFTABLES}
	const daddr4, daddr6 = 16, 24 // offsets in the IP headers
	return exchange(socket, ignore,
		request(unix.NFNL_MSG_BATCH_BEGIN, 0, subsystem),
		create(unix.NFT_MSG_NEWTABLE, attribute(unix.NFTA_TABLE_NAME, []byte(tableName))),
		create(unix.NFT_MSG_NEWCHAIN,
			attribute(unix.NFTA_CHAIN_TABLE, []byte(tableName)),
			attribute(unix.NFTA_CHAIN_NAME, []byte(chainName)),
			attribute(unix.NFTA_CHAIN_TYPE, []byte("nat\x00")),
			nested(unix.NFTA_CHAIN_HOOK, number(unix.NFTA_HOOK_HOOKNUM, unix.NF_INET_LOCAL_OUT),
				number(unix.NFTA_HOOK_PRIORITY, natPriority))),
		exempt(unix.NFPROTO_IPV4, daddr4, loopback4[12:13]),
		exempt(unix.NFPROTO_IPV4, daddr4, own4[12:]),
		exempt(unix.NFPROTO_IPV6, daddr6, loopback6[:]),
		exempt(unix.NFPROTO_IPV6, daddr6, own6[:]),
		rule(
			loadMeta(unix.NFT_META_L4PROTO), equals([]byte{unix.IPPROTO_TCP}),
			load(unix.NFT_REG_1, attribute(unix.NFTA_DATA_VALUE, binary.BigEndian.AppendUint16(nil, port))),
			expression("redir", number(unix.NFTA_REDIR_REG_PROTO_MIN, unix.NFT_REG_1))),
		request(unix.NFNL_MSG_BATCH_END, 0, subsystem),
	)
}

// exempt is a rule that leaves alone the destinations that begin with prefix.
func exempt(family byte, offset int32, prefix []byte) []byte {
	return rule(
		loadMeta(unix.NFT_META_NFPROTO), equals([]byte{family}),
		expression("payload",
			number(unix.NFTA_PAYLOAD_DREG, unix.NFT_REG_1), number(unix.NFTA_PAYLOAD_BASE,
				unix.NFT_PAYLOAD_NETWORK_HEADER),
			number(unix.NFTA_PAYLOAD_OFFSET, offset), number(unix.NFTA_PAYLOAD_LEN, int32(len(prefix)))),
		equals(prefix),
		load(unix.NFT_REG_VERDICT, nested(unix.NFTA_DATA_VERDICT, number(unix.NFTA_VERDICT_CODE, accept))))
}

func create(kind uint16, attributes ...[]byte) []byte {
	nfgenmsg := []byte{unix.NFPROTO_INET, unix.NFNETLINK_V0, 0, 0}
	return request(unix.NFNL_SUBSYS_NFTABLES<<8|kind, unix.NLM_F_CREATE|unix.NLM_F_APPEND,
		append([][]byte{nfgenmsg}, attributes...)...)
}

func rule(expressions ...[]byte) []byte {
	return create(unix.NFT_MSG_NEWRULE,
		attribute(unix.NFTA_RULE_TABLE, []byte(tableName)),
		attribute(unix.NFTA_RULE_CHAIN, []byte(chainName)),
		nested(unix.NFTA_RULE_EXPRESSIONS, expressions...))
}

func expression(name string, attributes ...[]byte) []byte {
	return nested(unix.NFTA_LIST_ELEM, attribute(unix.NFTA_EXPR_NAME, []byte(name+"\x00")),
		nested(unix.NFTA_EXPR_DATA, attributes...))
}

func loadMeta(key int32) []byte {
	return expression("meta", number(unix.NFTA_META_KEY, key), number(unix.NFTA_META_DREG, unix.NFT_REG_1))
}

func load(register int32, data []byte) []byte {
	return expression("immediate", number(unix.NFTA_IMMEDIATE_DREG, register), nested(unix.NFTA_IMMEDIATE_DATA, data))
}

// equals ends the rule unless the first register holds value.
func equals(value []byte) []byte {
	return expression("cmp",
		number(unix.NFTA_CMP_SREG, unix.NFT_REG_1), number(unix.NFTA_CMP_OP, unix.NFT_CMP_EQ),
		nested(unix.NFTA_CMP_DATA, attribute(unix.NFTA_DATA_VALUE, value)))
}

func nested(kind uint16, attributes ...[]byte) []byte {
	return attribute(kind|unix.NLA_F_NESTED, attributes...)
}

// number is big-endian, as all of nftables' are.
func number(kind uint16, n int32) []byte {
	return attribute(kind, binary.BigEndian.AppendUint32(nil, uint32(n)))
}
