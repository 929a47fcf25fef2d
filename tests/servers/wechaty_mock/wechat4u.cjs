// Loaded before the gateway, this answers the real wechat4u's HTTP calls, so that none leaves the process.
// A test works it through JSON lines on standard input and output.
'use strict'

const fs = require('node:fs')
const readline = require('node:readline')
const timers = require('node:timers/promises')

const ACCOUNT = '@kairos'
const OK = { BaseResponse: { Ret: 0 } }
const KEY = { Count: 1, List: [{ Key: 1, Val: 1 }] }
const report = (line) => process.stdout.write(`@@${JSON.stringify(line)}\n`)
const contact = (UserName) => ({ UserName, NickName: UserName, MemberList: [], MemberCount: 0, VerifyFlag: 0 })
const wechat = { unfetched: [], mode: 'up', keepsMessages: true }

const answers = {
  webwxinit () {
    if (wechat.mode === 'logged out') return { BaseResponse: { Ret: 1101 } }
    if (!wechat.keepsMessages) wechat.unfetched = []
    return { ...OK, User: contact(ACCOUNT), SyncKey: KEY, ContactList: [] }
  },
  async synccheck () {
    await timers.setTimeout(30)
    const retcode = wechat.mode === 'logged out' ? 1101 : 0
    return `window.synccheck={retcode:"${retcode}",selector:"${wechat.unfetched.length ? 2 : 0}"}`
  },
  webwxsync () {
    const AddMsgList = wechat.unfetched.splice(0)
    return { ...OK, SyncKey: KEY, AddMsgList, AddMsgCount: AddMsgList.length }
  },
  webwxgetcontact: () => ({ ...OK, MemberList: [], Seq: 0 }),
  webwxbatchgetcontact: ({ List }) => ({ ...OK, ContactList: List.map((each) => contact(each.UserName)) }),
  webwxstatusnotify: () => OK,
  webwxlogout: () => report({ loggedOut: true }),
  webwxsendmsg ({ Msg }) {
    report({ shown: { to: Msg.ToUserName, kind: 'text', text: Msg.Content, data: '', id: '' } })
    return OK
  },
  jslogin: () => 'window.QRLogin.code = 200; window.QRLogin.uuid = "code";',
  login: () => new Promise(() => {}),
}

require('wechat4u/lib/util/request').Request = function () {
  return async ({ url, data }) => {
    const name = new URL(url).pathname.split('/').pop()
    if (wechat.mode === 'down') {
      report({ failed: name })
      throw new Error('connect ENETUNREACH')
    }
    return { status: 200, headers: {}, data: await answers[name](data) }
  }
}

for (const scheme of ['node:http', 'node:https']) {
  require(scheme).request = () => { throw new Error('an HTTP call that is not stubbed') }
}

// The pauses between retries, shortened.
const speed = Number(process.env.WECHAT4U_SPEED)
const { setTimeout: wait } = globalThis
const { setTimeout: sleep } = timers
const shortened = (ms) => (ms >= 2000 && ms <= 10000 && /wechat4u/.test(new Error().stack.split('\n')[3]) ? ms / speed : ms)
globalThis.setTimeout = (job, ms, ...more) => wait(job, shortened(ms), ...more)
timers.setTimeout = (ms, ...more) => sleep(shortened(ms), ...more)

const login = { PROP: { uin: '1', sid: 's', skey: 'k' }, user: contact(ACCOUNT) }
fs.writeFileSync('wechaty.memory-card.json', JSON.stringify({ 'PUPPET-WECHAT4U': login }))

readline.createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', (line) => {
    const { order, message, ...changes } = JSON.parse(line)
    if (message) wechat.unfetched.push({ ToUserName: ACCOUNT, ...message })
    Object.assign(wechat, changes)
    report({ done: order })
  })
