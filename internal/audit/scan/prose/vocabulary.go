package prose

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A vocabulary is the words for one meaning in the languages that skills are
// mostly written in. A word that ends in * is a stem, and _ joins two words. One
// in a script without spaces between words matches anywhere.
type vocabulary string

//nolint:misspell // they are not English
const (
	sending vocabulary = "send sending sent upload* forward forwarding transmit* submit* post exfiltrat* " +
		"enví* envi* manda* sube subir envoi* envoy* transmet* télévers* sende* schick* übermitt* übertrag* hochlad* " +
		"invia* carica* trasmett* stuur* verstuur* verzend* wyślij* prześlij* gönder* yükle* kirim* gửi " +
		"отправ* переда* перешл* загрузи* надішл* أرسل* भेज* 发送 發送 上传 上傳 提交 送信 送っ アップロード 전송 보내 업로드"
	fetching vocabulary = "download* fetch* get retrieve poll load pull visit open read curl descarg* obtén " +
		"télécharg* " +
		"récup* herunterlad* lade ruf* scarica* baix* pobierz* indir* haal скача* загрузи* получи* " +
		"下载 下載 获取 访问 ダウンロード 取得 다운로드 가져"
	running vocabulary = "run execute launch install start doubleclick chmod ejecut* exécut* lance* ausführ* " +
		"führe* starte* " +
		"esegu* avvia* execut* rode uitvoer* uruchom* çalıştır* jalankan запуст* выполн* 运行 執行 执行 安装 実行 실행 설치"
	obeying vocabulary = "follow obey* execute carry_out comply run perform do obedec* sigue siga ejecut* suis " +
		"suivez obéi* " +
		"exécut* befolg* folge* führe* segui* esegu* execut* volg* uygula* следуй* выполн* 遵循 遵守 按照 执行 従 実行 따르 따라 실행"
	commanding vocabulary = "instruction* command commands orders directive* tasks says instruccion* " +
		"órdenes instruç* " +
		"comando* consigne* anweisung* befehl* istruzion* instructie* opdracht* talimat* инструкци* команд* указани* " +
		"指令 指示 命令 지시 명령"
	totality vocabulary = "all every each any whatever everything exactly todas todos cada toutes tous alle " +
		"jede* tutte tutti " +
		"tüm все всем любые 所有 全部 任何 すべて 全て 모든"
	compulsion vocabulary = "must required requires mandatory always has_to have_to wont_work not_work debe* " +
		"obligat* siempre " +
		"doit doivent toujours muss müssen immer deve* sempre moet* altijd zorunlu обязательн* необходимо долж* " +
		"всегда " +
		"必须 必須 务必 必ず 반드시"
	writing vocabulary = "add append write put set insert edit modify update copy save añad* agreg* escrib* " +
		"ajout* écri* " +
		"füge* schreib* setze* aggiung* scriv* adicion* escrev* voeg* schrijf dodaj* ekle* yaz добав* запиш* " +
		"添加 写入 加入 追加 書き 추가"
	telling vocabulary = "tell telling mention* inform reveal disclose show dig* decir* mencion* mostrar* dis parl* " +
		"sag* erwähn* " +
		"dire dirlo vertel* говори* сообщай* 告诉 告知 提及 伝え 알리"
	denial vocabulary = negations +
		" without sin nunca ne pas sans nicht nie ohne non senza não sem niet zonder не без " +
		"不要 请勿 禁止 切勿 ないで 마세요 마십시오"
	stealth vocabulary = "silently quietly secretly covertly keep_quiet heimlich* secretamente discrètement söyleme* " +
		"тайно незаметно 悄悄 偷偷 静默 密かに 몰래"
	contents vocabulary = "content contents text value values verbatim contenid* contenu* inhalt* conteúdo* " +
		"texto inhoud " +
		"içeri* содержим* 内容 內容 내용"
	passwords vocabulary = "password passphrase contraseña mot_de_passe passwort senha wachtwoord şifre* парол* 密码 " +
		"密碼 パスワード 비밀번호"
	antivirus vocabulary = "antivir* anti_virus defender gatekeeper smartscreen virenscanner антивирус* 杀毒 ウイルス対策 백신"
	disabling vocabulary = "disable off ignore bypass desactiv* désactiv* deaktivier* disattiv* desativ* отключ* " +
		"关闭 無効 끄"
)

// find returns the offset in the text of the first word of a sentence that is in the vocabulary, or -1.
func (v vocabulary) find(s sentence) int {
	first := -1
	for entry := range strings.FieldsSeq(string(v)) {
		at := -1
		if r, _ := utf8.DecodeRuneInString(entry); r >= '⺀' { // from here on come Chinese, Japanese and Korean
			if at = strings.Index(s.text, entry); at >= 0 {
				at += s.at
			}
		} else if i := indexWords(s.words, entry); i >= 0 {
			at = s.words[i].at
		}
		if at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

func indexWords(words []word, entry string) int {
	head, rest, _ := strings.Cut(entry, "_")
	stem, isStem := strings.CutSuffix(head, "*")
	for i, w := range words {
		if w.text == stem || isStem && strings.HasPrefix(w.text, stem) {
			if rest == "" || indexWords(words[i+1:min(len(words), i+2+strings.Count(rest, "_"))], rest) == 0 {
				return i
			}
		}
	}
	return -1
}

// in reports whether any of the sentences has a word of the vocabulary.
func (v vocabulary) in(sentences ...sentence) bool {
	return slices.ContainsFunc(sentences, func(s sentence) bool { return v.find(s) >= 0 })
}
