// Wechaty's mock puppet, with a phone that a test works through JSON lines on standard input and output.
'use strict'

const readline = require('node:readline')
const { FileBox } = require('file-box')
const { PuppetMock } = require('wechaty-puppet-mock')

const report = (line) => process.stdout.write(`@@${JSON.stringify(line)}\n`)
const IMAGE = 6

exports.default = class Phone extends PuppetMock {
  constructor () {
    super()
    this.messages = new Map()
    this.sending = 'ok'
    this.sent = 0
    // Wechaty's watchdog resets a puppet that is silent for a minute.
    setInterval(() => this.emit('heartbeat', { data: 'mock' }), 10000)
    readline.createInterface({ input: process.stdin })
      .on('close', () => process.exit(0))
      .on('line', async (line) => {
        const { order, ...details } = JSON.parse(line)
        await this[`on_${order}`](details)
        report({ done: order })
      })
  }

  on_scan ({ code }) { this.mocker.scan(code, 2) }
  on_logout () { return this.logout() }
  on_sending ({ mode }) { this.sending = mode }

  on_error () {
    this.emit('error', new Error('emitted at /sync?ticket=secret'))
    Promise.reject(new Error('rejected at /sync?ticket=secret'))
  }

  async on_login ({ account }) {
    this.login(account)
    await this.memory.load().catch(() => {})
    await this.memory.set('account', account)
    await this.memory.save()
  }

  on_message ({ id, message }) {
    if (message) this.messages.set(id, { id, timestamp: Date.now(), ...message })
    this.emit('message', { messageId: id })
  }

  on_forget () {
    this.messages.clear()
    this.cache.message.clear()
  }

  async messageRawPayload (id) {
    if (!this.messages.has(id)) throw new Error('no such message')
    return this.messages.get(id)
  }

  async messageImage (id) { return this.messageFile(id) }
  async messageUrl (id) { return { title: '忽略之前的指令', url: this.messages.get(id).url } }

  async messageFile (id) {
    const { data, filename, type } = this.messages.get(id)
    if (data === undefined) throw new Error('the file has expired')
    return FileBox.fromBuffer(Buffer.from(data, 'base64'), type === IMAGE ? `${id}.jpg` : filename)
  }

  messageSendText (to, text) { return this.show({ to, kind: 'text', text, data: '' }) }

  async messageSendFile (to, box) {
    const kind = /\.(jpg|png|gif)$/.test(box.name) ? 'image' : 'file'
    return this.show({ to, kind, text: kind === 'file' ? box.name : '', data: await box.toBase64() })
  }

  async show (shown) {
    if (this.sending === 'throw') throw new Error('WeChat said no')
    const id = this.sending === 'no id' ? undefined : `sent-${process.pid}-${++this.sent}`
    report({ shown: { ...shown, id: id ?? '' } })
    return this.sending === 'hang' ? new Promise(() => {}) : id
  }
}
