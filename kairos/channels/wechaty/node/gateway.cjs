// Serves one Wechaty puppet over gRPC. Unlike `wechaty gateway`, it registers with no outside host.
//
//   GATEWAY_TOKEN     what a client must present (required)
//   GATEWAY_ENDPOINT  host:port to listen on (default 127.0.0.1:8788); there is no TLS
//   GATEWAY_LOGIN     the file that keeps the login (default ./wechaty.memory-card.json)
//   WECHATY_PUPPET    the puppet's package (default wechaty-puppet-wechat4u)
'use strict'

// Every chattier level can print the token or a login QR code.
process.env.WECHATY_LOG = 'error'
process.noDeprecation = true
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

// Only the cause: a whole error can hold the request that failed, with its cookies.
function report (error) {
  try { error = JSON.parse(error.gerror) } catch {}
  console.error(`puppet 出错了：${firstLine(error).replace(/\?\S+/g, '')}`)
}

async function serve () {
  if (!token) throw new Error('GATEWAY_TOKEN 没有设置')
  const Puppet = require(name).default
  const puppet = new Puppet()
  if (name === WECHAT4U) require('./wechat4u.cjs').mend(puppet)
  puppet.setMemory(new MemoryCard(login))
  // Unheard, either of these would end the process, and one bad message would cost a gap.
  puppet.on('error', report)
  process.on('unhandledRejection', report)
  await new PuppetServer({ endpoint, token, puppet, tls: { disable: true } }).start()
  console.log(`Wechaty 网关已在 ${endpoint} 上运行。`)
}

serve().catch((error) => {
  console.error(`Wechaty 网关没能在 ${endpoint} 上启动：${firstLine(error)}`)
  process.exit(1)
})
