// What the two pages say, in each language.

export const PHRASES = {
  ar: {
    ready: "جاهز",
    "no-pen": "القلم غير متصل، اكتب على الشاشة",
    muted: "القلم موقوف مؤقتًا",
    offline: "جارٍ الاتصال…",
    "no-token": "افتح العنوان الذي يطبعه penstream kiosk",
    write: "اكتب هنا",
    text: "يظهر النص هنا",
    delete: "حذف الكلمة",
    clear: "مسح الكل",
  },
  fa: {
    ready: "آماده",
    "no-pen": "قلم وصل نیست، روی صفحه بنویسید",
    muted: "قلم موقتاً خاموش است",
    offline: "در حال اتصال…",
    "no-token": "نشانی‌ای را که penstream kiosk چاپ می‌کند باز کنید",
    write: "اینجا بنویسید",
    text: "متن اینجا نمایش داده می‌شود",
    delete: "حذف واژه",
    clear: "پاک کردن همه",
  },
  en: {
    ready: "Ready",
    "no-pen": "The pen is missing: write on the screen",
    muted: "The pen is muted",
    offline: "Connecting…",
    "no-token": "Open the address that penstream kiosk prints",
    write: "Write here",
    text: "Your text appears here",
    delete: "Delete word",
    clear: "Clear all",
  },
};

/** Put the page's `data-phrase` elements, and the pen's state, into the page's language. */
export function translate(penstream) {
  const state = document.getElementById("state");
  state.dataset.phrase = penstream.state;
  for (const element of document.querySelectorAll("[data-phrase]")) {
    element.textContent = PHRASES[document.documentElement.lang][element.dataset.phrase];
  }
}
