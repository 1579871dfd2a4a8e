# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: a Kerberos realm, with the daemons that NFS needs for it.

. tests/guest/checks.sh

realm=RDMAXX.TEST
server_name=server.rdmaxx.test

configure_realm()
{
	echo "$server $server_name" >>/etc/hosts
	cat >/etc/krb5.conf <<-EOT
		[libdefaults]
		default_realm = $realm
		dns_lookup_kdc = false
		dns_lookup_realm = false
		dns_canonicalize_hostname = false
		qualify_shortname = ""
		[realms]
		$realm = {
			kdc = $server
		}
	EOT
	cat >/etc/krb5kdc/kdc.conf <<-EOT
		[realms]
		$realm = {
			database_name = /tmp/realm/principals
			key_stash_file = /tmp/realm/stash
			supported_enctypes = aes256-cts-hmac-sha1-96:normal
		}
	EOT
}

# The server and the client share one principal, which nfsd maps to nobody.
start_kerberos()
{
	configure_realm
	mkdir /tmp/realm
	kdb5_util create -s -P master
	kadmin.local <<-EOT
		addprinc -randkey nfs/$server_name
		ktadd nfs/$server_name
	EOT
	krb5kdc
	modprobe rpcsec_gss_krb5
	rpc.svcgssd -p "nfs/$server_name"
	rpc.gssd
	# For wire-test.
	export GSS_SERVICE=nfs@$server_name KRB5_CLIENT_KTNAME=/etc/krb5.keytab
}

stop_kerberos()
{
	pkill -KILL -x 'rpc.gssd|rpc.svcgssd|krb5kdc' || true
	sed -i "/$server_name/d" /etc/hosts
	rm -rf /tmp/realm /tmp/krb5cc* /etc/krb5.{conf,keytab}
}
