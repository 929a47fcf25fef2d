// Mends wechaty-puppet-wechat4u 1.14.14 and the wechat4u client inside it.
'use strict'

const { setTimeout: sleep } = require('node:timers/promises')

const FIRST_PAUSE = 5000
const LONGEST_PAUSE = 60000
const FAILURES_BEFORE_RESTART = 3
const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'" }

exports.mend = function (puppet) {
  // Its messageImage takes a buffer for a stream, and fails. Its messageFile has the same bytes.
  puppet.messageImage = (id) => puppet.messageFile(id)
  decodeEntities(puppet)
  const attach = puppet.initHookEvents.bind(puppet)
  puppet.initHookEvents = (client) => {
    ignoreLogoutMessages(client)
    outlastOutages(puppet, client)
    attach(client)
  }
}

// WeChat's web interface escapes each message as HTML, and wechat4u undoes only &lt; and &gt;.
function decodeEntities (puppet) {
  const decoded = (text) => text?.replace(/&(amp|lt|gt|quot|apos|#39);/g, (_, name) => ENTITIES[name])
  const parse = puppet.messageRawPayloadParser.bind(puppet)
  const link = puppet.messageUrl.bind(puppet)
  puppet.messageRawPayloadParser = async (raw) => {
    const message = await parse(raw)
    return { ...message, text: decoded(message.text), filename: decoded(message.filename) }
  }
  puppet.messageUrl = async (id) => {
    const card = await link(id)
    return { ...card, url: decoded(card.url) }
  }
}

// For certain texts, from anybody, the client calls stop() straight after it has announced the message.
function ignoreLogoutMessages (client) {
  const stop = client.stop.bind(client)
  let isHandlingMessage = false
  client.on('message', () => {
    isHandlingMessage = true
    queueMicrotask(() => { isHandlingMessage = false })
  })
  client.stop = () => { if (!isHandlingMessage) stop() }
}

// After three failed syncs the client restarts. Left alone, it says nothing of the gap, has the puppet
// drop what was sent meanwhile, and logs out if the network is still away.
function outlastOutages (puppet, client) {
  let isRestarting = false
  let receivingSince = 0

  // Kairos reads this as "nothing was received since then", until the next login event.
  const announceGap = () => {
    if (puppet.isLoggedIn) puppet.emit('dong', { data: `interrupted ${client.lastSyncTime}` })
  }

  client.on('error', () => {
    if (client.syncErrorCount >= FAILURES_BEFORE_RESTART) announceGap()
  })

  client.restart = async () => {
    if (isRestarting) return
    isRestarting = true
    receivingSince = puppet.startTime
    for (let pause = FIRST_PAUSE; !puppet.state.inactive(); pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      announceGap()
      try {
        await client._init()
        client.syncErrorCount = 0
        break
      } catch (error) {
        client.emit('error', error)
        if (endsLogin(error)) {
          client.stop()
          break
        }
      }
      await sleep(pause)
    }
    isRestarting = false
  }

  // The puppet moves its startTime to now and then calls this, which throws if it is logged in already.
  const login = Object.getPrototypeOf(puppet).login.bind(puppet)
  puppet.login = (contactId) => {
    if (!puppet.isLoggedIn) return login(contactId)
    puppet.startTime = receivingSince
    puppet.emit('login', { contactId })
  }
}

// WeChat answered, and the answer was no.
function endsLogin (error) {
  return error.constructor.name === 'AlreadyLogoutError' || error.response?.status < 500
}
