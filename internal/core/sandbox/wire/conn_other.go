//go:build !linux

package wire

const receiveFlags = 0
