const assert = require('node:assert/strict')
const http = require('node:http')
const { test } = require('node:test')
const { Sandbox, CommandExitError, FileNotFoundError, TimeoutError } = require('e2b')
const { Sandbox: Interpreter } = require('@e2b/code-interpreter')

const inSandbox = (name, body, kind = Sandbox) =>
  test(name, { timeout: 180_000 }, async () => {
    const box = await kind.create({ envs: { SHARED: 'by all' } })
    try {
      await body(box)
    } finally {
      await box.kill()
    }
  })

async function until(done) {
  while (!(await done())) await new Promise((resolve) => setTimeout(resolve, 20))
}

test('lifecycle', async () => {
  const metadata = { 'a&b': 'c=d e%+é' }
  const boxes = [await Sandbox.create({ metadata }), await Sandbox.create({ metadata }), await Sandbox.create()]
  const pages = Sandbox.list({ query: { metadata }, limit: 1 })
  const listed = []
  while (pages.hasNext) listed.push(...(await pages.nextItems()).map((info) => info.sandboxId))
  assert.deepEqual(listed, [boxes[1].sandboxId, boxes[0].sandboxId])

  await boxes[0].files.write('kept', 'between calls')
  const again = await Sandbox.connect(boxes[0].sandboxId)
  assert.equal(await again.files.read('kept'), 'between calls')
  assert.equal(await boxes[1].files.exists('kept'), false)
  await assert.rejects(again.pause(), /does not support pausing/)

  const sleeping = await boxes[1].commands.run('sleep 600', { background: true })
  await boxes[1].setTimeout(1000)
  await assert.rejects(sleeping.wait(), /killed or reached its end of life/)
  assert.equal(await boxes[1].isRunning(), false)
  assert.deepEqual(await Promise.all(boxes.map((box) => box.kill())), [true, false, true])
  await assert.rejects(Sandbox.connect(boxes[0].sandboxId), { name: 'SandboxNotFoundError' })
})

inSandbox('commands', async (box) => {
  const done = await box.commands.run('echo $SHARED $OWN $(whoami) $PWD; echo é >&2',
    { envs: { OWN: 'mine' }, cwd: '/tmp' })
  assert.deepEqual([done.stdout, done.stderr], ['by all mine user /tmp\n', 'é\n'])
  await assert.rejects(box.commands.run('exit 3'), (e) => e instanceof CommandExitError && e.exitCode === 3)
  await assert.rejects(box.commands.run('true', { cwd: 'nowhere' }), /which is no folder/)
  await assert.rejects(box.commands.run('true', { user: 'root' }), /only the user "user"/)
  assert.equal((await box.commands.run('head -c 5000000 /dev/zero')).stdout.length, 5_000_000)

  await assert.rejects(box.commands.run('sleep 600', { timeoutMs: 500 }), TimeoutError)
  await until(async () => (await box.commands.list()).length === 0)

  const first = await box.commands.run('read line; echo $$ $line; cat', { background: true, stdin: true })
  await first.disconnect()
  assert.deepEqual((await box.commands.list()).map((p) => p.pid), [first.pid])
  const second = await box.commands.connect(first.pid)
  await box.commands.sendStdin(first.pid, 'typed\n')
  await second.closeStdin()
  assert.equal((await second.wait()).stdout, `${first.pid} typed\n`)

  const doomed = await box.commands.run('sleep 600; :', { background: true })
  assert.equal(await doomed.kill(), true)
  await assert.rejects(doomed.wait(), { exitCode: 137 })
  assert.equal(await box.commands.kill(doomed.pid), false)
})

inSandbox('terminals', async (box) => {
  let screen = ''
  const terminal = await box.pty.create({ cols: 80, rows: 24, onData: (data) => void (screen += Buffer.from(data)) })
  const type = (keys) => box.pty.sendInput(terminal.pid, Buffer.from(keys))
  await box.pty.resize(terminal.pid, { cols: 101, rows: 31 })
  await type('sh -c "stty size; exec sleep 600"\n')
  await until(() => screen.includes('31 101'))
  await type('\x03')
  await until(() => screen.includes('^C'))
  await type('exit 7\n')
  await assert.rejects(terminal.wait(), { exitCode: 7 })
})

inSandbox('files', async (box) => {
  const bytes = Uint8Array.from({ length: 3_000_000 }, (_, i) => i % 251)
  await box.files.write('~/a/b/bytes', bytes.buffer, { gzip: true, metadata: { from: 'a test' } })
  await box.files.write([{ path: 'a/é 1.txt', data: 'one\r\n' }, { path: '/tmp/x/two', data: '' }])
  assert.deepEqual(await box.files.read('a/b/bytes', { format: 'bytes' }), bytes)
  assert.deepEqual([await box.files.read('a/é 1.txt'), await box.files.read('/tmp/x/two')], ['one\r\n', ''])
  await box.commands.run('ln -s /tmp/x a/link; ln -s nowhere dangling')
  const listed = (await box.files.list('a', { depth: 2 })).map((e) => [e.path, e.type,
    e.symlinkTarget ?? e.metadata?.from])
  assert.deepEqual(listed, [
    ['/home/user/a/b', 'dir', undefined], ['/home/user/a/b/bytes', 'file', 'a test'],
    ['/home/user/a/link', 'dir', '/tmp/x'], ['/home/user/a/é 1.txt', 'file', undefined],
  ])
  assert.equal(await box.files.exists('dangling'), true)
  assert.deepEqual([await box.files.makeDir('c/d'), await box.files.makeDir('c/d')], [true, false])
  assert.equal((await box.files.rename('a/b', '/tmp/new/b')).type, 'dir')
  assert.equal((await box.files.getInfo('/tmp/new/b/bytes')).size, bytes.length)
  await box.files.remove('a')
  assert.deepEqual([await box.files.exists('a'), await box.files.exists('/tmp/x/two')], [false, true])
  await assert.rejects(box.files.read('a'), FileNotFoundError)
  await assert.rejects(box.files.write('/usr/mine', 'x'), /can write below \/home\/user/)
  await assert.rejects(box.files.remove(''), /the sandbox needs/)

  const form = new FormData()
  form.append('file', new Blob(['by a link']), 'elsewhere')
  assert.equal((await fetch(await box.uploadUrl('up'), { method: 'POST', body: form })).status, 200)
  assert.equal((await fetch(await box.uploadUrl(), { method: 'POST', body: form })).status, 200)
  assert.equal(await box.files.read('elsewhere'), 'by a link')
  const link = await box.downloadUrl('up', { useSignatureExpiration: 600 })
  assert.equal(await (await fetch(link)).text(), 'by a link')
  assert.equal((await fetch(link.replace('path=up', 'path=elsewhere'))).status, 401)
  assert.equal((await fetch(link, { method: 'POST', body: form })).status, 401)
  assert.equal((await fetch(await box.downloadUrl('up', { useSignatureExpiration: -10 }))).status, 401)
})

inSandbox('watching', async (box) => {
  const seen = []
  const watch = await box.files.watchDir('.', (e) => void seen.push(`${e.type} ${e.name}`), { recursive: true })
  await box.commands.run('mkdir -p deep/er && : >deep/er/file')
  await until(() => seen.includes('create deep/er/file'))
  await watch.stop()
  await assert.rejects(box.files.watchDir('nowhere', () => {}), FileNotFoundError)
})

inSandbox('previews', async (box) => {
  const port = new URL(process.env.E2B_API_URL).port
  assert.equal(box.getHost(8000), `8000-${box.sandboxId}.localhost:${port}`)
  const get = (inside) =>
    new Promise((resolve, reject) =>
      http.get({ host: '127.0.0.1', port, path: '/page', headers: { host: box.getHost(inside) } }, async (response) =>
        resolve(`${response.statusCode} ${(await response.toArray()).join('')}`)).on('error', reject))
  await box.files.write('page', 'served')
  await box.commands.run('python3 -m http.server -b 127.0.0.1 8000', { background: true })
  await until(async () => (await get(8000)) === '200 served')
  assert.match(await get(8001), /^502 .*port is not open/)
  await assert.rejects(fetch('http://127.0.0.1:8000/page'))
})

inSandbox('interpreter', async (box) => {
  assert.deepEqual((await box.runCode('x = 20\nprint("set")')).logs.stdout.join(''), 'set\n')
  assert.equal((await box.runCode('x + 1')).text, '21')
  assert.equal((await box.runCode('1 / 0')).error.name, 'ZeroDivisionError')
  const other = await box.createCodeContext({ cwd: '/tmp' })
  assert.equal((await box.runCode('import os; os.getcwd(), "x" in dir()', { context: other })).text, "('/tmp', False)")
  assert.equal((await box.listCodeContexts()).length, 2)
  await box.removeCodeContext(other)
  await assert.rejects(box.runCode('1', { context: other }), /there is no context/)
  await assert.rejects(box.runCode('1', { language: 'r' }), /runs Python/)
}, Interpreter)
