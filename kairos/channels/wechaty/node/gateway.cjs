// Serves one Wechaty puppet over gRPC. Unlike `wechaty gateway`, it registers with no outside host.
//
//   GATEWAY_TOKEN     what a client must present (required)
//   GATEWAY_ENDPOINT  host:port to listen on (default 127.0.0.1:8788); there is no TLS
//   GATEWAY_LOGIN     the file that keeps the login (default ./wechaty.memory-card.json)
//   WECHATY_PUPPET    the puppet's package (default wechaty-puppet-wechat4u)
'use strict'

// Every chattier level can print the token or a login QR code.
process.env.WECHATY_LOG = 'error'
process.umask(0o077)

const { MemoryCard } = require('memory-card')
const { PuppetServer } = require('wechaty-puppet-service')

const WECHAT4U = 'wechaty-puppet-wechat4u'
const {
  GATEWAY_TOKEN: token,
  GATEWAY_ENDPOINT: endpoint = '127.0.0.1:8788',
  GATEWAY_LOGIN: login = 'wechaty',
  WECHATY_PUPPET: name = WECHAT4U,
} = process.env

const firstLine = (error) => String(error?.message ?? error).split('\n')[0]

async function serve () {
  if (!token) throw new Error('GATEWAY_TOKEN 没有设置')
  const Puppet = require(name).default
  const puppet = new Puppet()
  // This puppet's messageImage takes a buffer for a stream, and fails. Its messageFile has the same bytes.
  if (name === WECHAT4U) puppet.messageImage = (id) => puppet.messageFile(id)
  puppet.setMemory(new MemoryCard(login))
  // With no listener, an error while Kairos is away would end the process. Its details may hold cookies.
  puppet.on('error', () => console.error('puppet 报告了一个错误。'))
  await new PuppetServer({ endpoint, token, puppet, tls: { disable: true } }).start()
  console.log(`Wechaty 网关已在 ${endpoint} 上运行。`)
}

serve().catch((error) => {
  console.error(`Wechaty 网关没能在 ${endpoint} 上启动：${firstLine(error)}`)
  process.exit(1)
})
